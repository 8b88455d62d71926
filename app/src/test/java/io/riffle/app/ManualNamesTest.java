package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.access.AuthProperties;
import io.riffle.app.lake.IcebergProperties;
import io.riffle.starter.PgwireProperties;
import io.riffle.starter.RiffleProperties;
import io.riffle.starter.SchemaRegistryProperties;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.ByteArrayResource;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Checks that the commands, routes, properties, code and links that the manual shows are the product's. The engine's {@code ManualTest}
 * runs its SQL.
 */
class ManualNamesTest {
    private static final Path ROOT = Path.of("..");
    private static final String BLOCK = "(?s)```%s\n(.*?)```";

    /** They look like properties, and are a file, a setting of a session, scopes, and what sinks write. */
    private static final Pattern NO_PROPERTY =
            Pattern.compile("riffle\\.(sql|read|admin|epoch|last-commit|inputs|error\\..*)");

    private final List<Path> pages = Stream.concat(
                    Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CHANGELOG.md")), files("docs", ".md"))
            .toList();

    private static Stream<Path> files(String directory, String ending) {
        try (Stream<Path> all = Files.walk(ROOT.resolve(directory))) {
            return all.filter(file -> file.toString().endsWith(ending)).toList().stream();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<MatchResult> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }

    private static Stream<String> found(String pattern, String text) {
        return matches(pattern, text).map(match -> match.group(1));
    }

    private Stream<String> found(String pattern) {
        return pages.stream().flatMap(page -> found(pattern, read(page)));
    }

    private Stream<String> blocks(String language) {
        return found(BLOCK.formatted(language));
    }

    private Stream<String> commands(String program) {
        return blocks("sh")
                .flatMap(block -> block.replace("\\\n", "").lines())
                .filter(line -> line.startsWith(program + " "));
    }

    private static String squeezed(String text) {
        return text.strip().replaceAll("\\s+", " ");
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() {
        assertThat(pages)
                .allSatisfy(page -> assertThat(found("]\\((?!http)([^)]+)\\)", read(page)))
                        .allSatisfy(link -> {
                            String[] parts = link.split("#", -1);
                            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
                            assertThat(target).exists();
                            if (parts.length > 1) {
                                assertThat(found("(?m)^#+ (.*)", read(target))
                                                .map(heading -> heading.toLowerCase(Locale.ROOT)
                                                        .replaceAll("[^\\w -]", "")
                                                        .replace(' ', '-')))
                                        .contains(parts[1]);
                            }
                        }));
    }

    @Test
    void everyCommandLineIsTaken() {
        assertThat(commands("./riffle")).isNotEmpty().allSatisfy(command -> {
            String[] words = found("('[^']*'|\\S+)", command.replaceFirst(" [#>|] .*", ""))
                    .skip(1)
                    .toArray(String[]::new);
            CommandLine line = new CommandLine(Riffle.class).setCaseInsensitiveEnumValuesAllowed(true);

            // A server passes what it does not know on to Spring.
            assertThat(line.parseArgs(words).subcommand().unmatched()).allMatch(word -> word.startsWith("--riffle."));
        });
    }

    @Test
    void everyFlagIsAnOptionOfACommand() {
        CommandLine riffle = new CommandLine(Riffle.class);
        Set<String> options = Stream.concat(Stream.of(riffle), riffle.getSubcommands().values().stream())
                .flatMap(command -> command.getCommandSpec().optionsMap().keySet().stream())
                .collect(Collectors.toSet());

        assertThat(pages.stream()
                        .filter(page -> !page.endsWith("benchmarks.md"))
                        .flatMap(page -> found("`(--[a-z-]+)[ =`]", read(page))))
                .isNotEmpty()
                .isSubsetOf(options);
    }

    @Test
    void everyScriptExists() {
        assertThat(found("[` \n](bench/[\\w/]+\\.(?:py|sh))"))
                .isNotEmpty()
                .allSatisfy(script -> assertThat(ROOT.resolve(script)).exists());
    }

    @Test
    void everyRouteIsServedAndTakesItsParameters() {
        // ApiDocsTest holds this description to the routes.
        JsonNode paths = JsonMapper.shared()
                .valueToTree(
                        new Yaml().<Object>load(read(Path.of("src/main/resources/io/riffle/app/server/openapi.yaml"))))
                .get("paths");
        Stream<String> calls = commands("curl")
                .map(command -> (command.contains(" -d ") ? "POST " : "GET ")
                        + command.replaceFirst(".*localhost:8080([^ ']*).*", "$1"));

        assertThat(Stream.concat(calls, found("`((?:GET|POST|DELETE) /v1/[^`]*)`")))
                .isNotEmpty()
                .allSatisfy(call -> {
                    String[] parts = call.split("[ ?]", -1);
                    List<JsonNode> operations = paths.properties().stream()
                            .filter(path -> parts[1].matches(path.getKey().replaceAll("\\{\\w+}", "[^/]+")))
                            .map(path -> path.getValue().path(parts[0].toLowerCase(Locale.ROOT)))
                            .filter(JsonNode::isObject)
                            .toList();
                    assertThat(operations).hasSize(1);
                    assertThat(found("[?&](_\\w+)=", call))
                            .isSubsetOf(operations.get(0).path("parameters").findValuesAsString("name"));
                });
    }

    private static Stream<String> properties(String prefix, Class<?> type) {
        return Stream.of(type.getRecordComponents()).flatMap(component -> {
            String name = prefix + "."
                    + component.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
            return component.getType().isRecord() ? properties(name, component.getType()) : Stream.of(name);
        });
    }

    @Test
    void everyPropertyOfRifflesIsBound() {
        List<String> bound = Stream.of(
                        RiffleProperties.class,
                        PgwireProperties.class,
                        SchemaRegistryProperties.class,
                        AuthProperties.class,
                        IcebergProperties.class)
                .flatMap(type -> {
                    ConfigurationProperties names = type.getAnnotation(ConfigurationProperties.class);
                    return properties(names.value() + names.prefix(), type);
                })
                .toList();

        // A name that ends in a dot stands for all that start with it. The catalog's properties are Iceberg's.
        assertThat(found("(?:`|--)(riffle\\.[a-z.-]+)")
                        .filter(NO_PROPERTY.asMatchPredicate().negate()))
                .isNotEmpty()
                .allSatisfy(shown -> assertThat(bound)
                        .anyMatch(name -> shown.equals(name)
                                || (shown.endsWith(".") && name.startsWith(shown))
                                || shown.startsWith("riffle.iceberg.catalog.")));
    }

    @Test
    void everyKafkaSettingIsOneOfItsClientAndEachClassIsThere() throws ClassNotFoundException {
        List<String> settings = blocks("properties")
                .flatMap(block -> found("(?m)^([a-z].*)", block))
                .toList();

        assertThat(settings)
                .isNotEmpty()
                .map(setting -> setting.replaceAll("^spring\\.kafka\\.(properties\\.)?|=.*", "")
                        .replace('-', '.'))
                .isSubsetOf(AdminClientConfig.configNames());
        for (String name :
                found("=((?:[a-z]+\\.)+[A-Z]\\w+)", String.join("\n", settings)).toList()) {
            Class.forName(name, false, getClass().getClassLoader());
        }
    }

    @Test
    void theServerTakesTheExampleOfTokensForAPart() throws IOException {
        StandardEnvironment environment = new StandardEnvironment();
        environment
                .getPropertySources()
                .addFirst(new MapPropertySource("address", Map.of("server.address", "127.0.0.1")));
        byte[] yaml = blocks("yaml").collect(Collectors.joining()).getBytes(StandardCharsets.UTF_8);
        new YamlPropertySourceLoader()
                .load("manual", new ByteArrayResource(yaml))
                .forEach(environment.getPropertySources()::addFirst);

        assertThat(AuthProperties.prepare(environment)).isEmpty();
        assertThat(Binder.get(environment)
                        .bindOrCreate("riffle.auth", AuthProperties.class)
                        .parts())
                .extracting(part -> part.column())
                .containsExactly("customer_id", "region");
    }

    @Test
    void theCodeOfAServiceIsThatOfTheExampleOrOfATest() {
        String code = Stream.of(
                        files("example/src", ".java"),
                        files("example/src", ".sql"),
                        files("starter/src/test", "RiffleFunctionTest.java"))
                .flatMap(Function.identity())
                .map(file -> squeezed(read(file)))
                .collect(Collectors.joining("\n"));
        List<String> shown = new ArrayList<>(blocks("java").toList());
        found(BLOCK.formatted("sql"), read(ROOT.resolve("docs/embedding.md"))).forEach(shown::add);

        assertThat(shown.stream().flatMap(block -> Stream.of(block.split("\n\n", -1))))
                .isNotEmpty()
                .allMatch(paragraph -> code.contains(squeezed(paragraph)));
        assertThat(blocks("xml").flatMap(String::lines).map(String::strip))
                .isNotEmpty()
                .allMatch(read(ROOT.resolve("example/pom.xml"))::contains);
    }

    /** A {@code log} block has a message that takes a broker or a connector to bring about. */
    @Test
    void everyQuotedMessageHasTheFormOfOneInTheSource() {
        List<Pattern> forms = Stream.concat(files("engine/src/main", ".java"), files("topology/src/main", ".java"))
                .flatMap(file -> read(file).replaceAll("\"\\s++\\+ \"", "").lines())
                .filter(line -> line.contains("%s"))
                .flatMap(line -> found("\"((?:[^\"\\\\]|\\\\.)*+)\"", line))
                .filter(literal -> literal.replace("%s", "").length() > 20)
                .map(literal ->
                        Pattern.compile(Stream.of(literal.replace("\\\"", "\"").split("%s", -1))
                                .map(Pattern::quote)
                                .collect(Collectors.joining(".+"))))
                .toList();

        assertThat(blocks("log").map(ManualNamesTest::squeezed))
                .isNotEmpty()
                .allMatch(message ->
                        forms.stream().anyMatch(form -> form.matcher(message).matches()));
    }
}
