package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.formats.MemoryRegistry;
import io.riffle.kafka.Partition;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.SqlStatement;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the examples of every page of the manual, and compares what they print. {@link ManualReader} says how to write one. */
class ManualTest {
    private static final Pattern HAS_SQL = Pattern.compile("```sql|(?m)^(curl|psql|\\./riffle sql) ");

    /** Their examples need many messages, and {@link StatusTest} and {@code RecipesTest} run them all. */
    private static final Set<String> RUN_ELSEWHERE = Set.of("docs/monitoring.md", "docs/recipes.md");

    /** The pages whose queries must also work as materialized views. */
    private static final Set<String> ON_SQL = Set.of("docs/sql.md", "docs/functions.md", "docs/windows.md");

    /** A query and its rows at the end of a page, where the page itself does not show that its statements had their effect. */
    private static final Map<String, List<String>> OUTCOMES = Map.of(
            "docs/sharing.md",
            List.of("SELECT * FROM revenue ORDER BY region", "[[\"north\",9.99],[\"south\",1.00]]"),
            "docs/deploying.md",
            List.of("SELECT * FROM revenue, best, targets", "[[\"north\",5,1,5,\"north\",100,true]]"),
            "docs/transactions.md",
            List.of("SELECT money, balance FROM total, accounts ORDER BY id", "[[100,70],[100,30]]"));

    private static final String PROTO = "syntax = \"proto3\"; package shop; message Order { int64 id = 1; }";

    private final MemoryRegistry registry = new MemoryRegistry();
    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty(), registry);

    static List<String> pages() throws IOException {
        List<String> pages = new ArrayList<>(List.of("README.md"));
        try (DirectoryStream<Path> docs = Files.newDirectoryStream(Path.of("../docs"), "*.md")) {
            for (Path page : docs) {
                if (HAS_SQL.matcher(Files.readString(page)).find()) {
                    pages.add("docs/" + page.getFileName());
                }
            }
        }
        return pages.stream()
                .filter(page -> !RUN_ELSEWHERE.contains(page))
                .sorted()
                .toList();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void theExamplesRunAndPrintWhatThePageShows(String page, @TempDir Path directory) throws IOException {
        // A .proto file will do for a descriptor file.
        Path descriptors = Files.writeString(directory.resolve("shop.proto"), PROTO);
        String text = Files.readString(Path.of("..", page)).replace("/etc/riffle/shop.desc", descriptors.toString());
        if (text.replaceAll("\\s+", " ").contains("[the tables of the SQL page]")) {
            engine.execute(ManualReader.blocks(Files.readString(Path.of("../docs/sql.md")))
                    .get(0)
                    .group(2));
        }
        provideWhatIsTakenForGranted(page);
        List<MatchResult> blocks = ManualReader.blocks(text);

        try (ManualReader reader = new ManualReader(engine, statement -> before(page, statement))) {
            reader.follow(blocks);
        }

        if (ON_SQL.contains(page)) {
            checkAsViews(blocks);
        }
        List<String> outcome = OUTCOMES.get(page);
        if (outcome != null) {
            assertThat(Answers.rows(engine, outcome.get(0))).isEqualTo(outcome.get(1));
        }
    }

    private void provideWhatIsTakenForGranted(String page) {
        switch (page) {
            case "docs/deploying.md" -> {
                engine.createTopic("orders", 2);
                engine.produce(
                        "orders", 0, "1".getBytes(UTF_8), "{\"region\": \"north\", \"amount\": 5}".getBytes(UTF_8));
            }
            case "docs/operations.md" -> {
                engine.createTopic("payments", 1);
                IntStream.range(0, 10)
                        .forEach(each -> engine.produce("payments", 0, null, "{\"amount\": 1}".getBytes(UTF_8)));
            }
            case "docs/schemas.md" -> {
                registry.register(
                        "orders-value",
                        "{\"type\": \"record\", \"name\": \"Order\", \"fields\": [{\"name\": \"id\", \"type\": \"long\"}]}");
                registry.register("users-key", Registry.Registered.PROTOBUF, PROTO);
                registry.register("users-value", Registry.Registered.PROTOBUF, PROTO);
            }
            default -> {}
        }
    }

    /** Retention does what the page says that it has. */
    private void before(String page, SqlStatement statement) {
        if (page.equals("docs/operations.md") && statement.replaces()) {
            engine.execute("SELECT * FROM total");
            engine.broker().truncate(new Partition("payments", 0), 7);
        }
    }

    /** Each view that a page has made gives rows, and so does a view of each of its queries, but for those that it shows to fail. */
    private void checkAsViews(List<MatchResult> blocks) {
        List<SqlStatement> statements = IntStream.range(0, blocks.size())
                .filter(place -> blocks.get(place).group(1).equals("sql"))
                .filter(place -> place + 1 == blocks.size()
                        || !blocks.get(place + 1).group(2).startsWith("ERROR"))
                .boxed()
                .flatMap(place -> SqlStatement.parse(blocks.get(place).group(2)).stream())
                .filter(statement -> statement.isQuery() || statement.text().startsWith("CREATE MATERIALIZED VIEW"))
                .toList();

        assertThat(statements).isNotEmpty().allSatisfy(statement -> {
            if (statement.isQuery()) {
                engine.execute("CREATE MATERIALIZED VIEW example AS " + statement.text());
            }
            Result rows = engine.execute("SELECT * FROM " + statement.created().orElse("example"));
            engine.execute("DROP VIEW IF EXISTS example");
            assertThat(rows.rowCount()).as(statement.text()).isPositive();
            assertThat(rows.errorCount()).as(statement.text()).isZero();
        });
    }
}
