package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.sql.SqlStatement;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples of the pages on SQL, on the tables that the first of them defines. */
class ManualTest {
    private static final Pattern EXAMPLE = Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL);

    private static final Pattern BLOCK = Pattern.compile("```(\\w*)\n(.*?)```", Pattern.DOTALL);
    private static final Pattern MESSAGES = Pattern.compile("-t (\\S+) <<END\n(.*?)END", Pattern.DOTALL);

    private static List<String> examples(String page) throws IOException {
        return EXAMPLE.matcher(Files.readString(Path.of("../docs", page)))
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    private static TestEngine withTables(String tables) {
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        engine.execute(tables);
        engine.execute("""
                INSERT INTO orders VALUES (1, 1, 9.99, '2999-01-01', '{"items": [{"sku": "a"}]}');
                INSERT INTO customers VALUES (1, 'north');
                INSERT INTO clicks VALUES (1, '2024-01-01');
                INSERT INTO posts VALUES ('{news}')""");
        return engine;
    }

    @Test
    void theExampleOfViewsOnViewsRuns() throws IOException {
        TestEngine engine = withTables(examples("sql.md").get(0));
        engine.execute(
                "INSERT INTO customers VALUES (5, 'south'); INSERT INTO orders (id, customer_id, amount) VALUES (2, 5, 1)");

        assertThat(engine.execute(examples("sharing.md").get(0)).rowCount()).isEqualTo(1);
        assertThat(Answers.rows(engine, "SELECT * FROM revenue ORDER BY region"))
                .isEqualTo("[[\"north\",9.99],[\"south\",1.00]]");
        assertThat(Files.readString(Path.of("../docs/sharing.md")))
                .contains(
                        Answers.plan(
                                        engine,
                                        "SELECT region, sum(amount) FROM sales WHERE customer_id = 5 GROUP BY region")
                                .stream()
                                .filter(line -> line.matches("(View|Import|As a).*"))
                                .toList());
    }

    @Test
    void theExamplesOfDeployingRunAndPrintWhatThePageSays() throws IOException {
        String page = Files.readString(Path.of("../docs/deploying.md"));
        List<String> examples = examples("deploying.md");
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        engine.createTopic("orders", 2);
        engine.produce("orders", 0, "1".getBytes(UTF_8), "{\"region\": \"north\", \"amount\": 5}".getBytes(UTF_8));
        engine.execute(examples.get(0));

        String plan =
                engine.engine().definitions().apply(new DefinitionFiles.Request(examples.get(1), false, false)).stream()
                        .map(step -> step.action().name().toLowerCase(Locale.ROOT) + " " + step.kind() + " "
                                + step.name() + (step.why().isEmpty() ? "" : ": " + step.why()))
                        .collect(Collectors.joining("\n"));
        examples.subList(2, examples.size()).forEach(engine::execute);

        assertThat(page.replaceAll(" +", " "))
                .contains(plan, engine.find("sales").orElseThrow().sql());
        assertThat(Answers.rows(engine, "SELECT * FROM revenue, best, targets"))
                .isEqualTo("[[\"north\",5,1,5,\"north\",100,true]]");
    }

    /** It takes the page's blocks in turn: it sends the messages, applies the definitions, and compares the rows. */
    @Test
    void theTutorialGivesTheRowsThatItShows() throws IOException {
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        Stream.of("customers", "orders").forEach(table -> engine.createTopic("shop.public." + table, 1));
        String query = "";
        int answers = 0;
        for (MatchResult block : BLOCK.matcher(Files.readString(Path.of("../docs/tutorial.md")))
                .results()
                .toList()) {
            String text = block.group(2);
            if (block.group(1).equals("sh")) {
                MESSAGES.matcher(text)
                        .results()
                        .forEach(sent -> sent.group(2)
                                .lines()
                                .map(line -> line.split("[|]"))
                                .forEach(message -> engine.produce(
                                        sent.group(1), 0, message[0].getBytes(UTF_8), message[1].getBytes(UTF_8))));
            } else if (text.startsWith("SELECT")) {
                query = text;
            } else if (block.group(1).equals("sql")) {
                engine.engine().definitions().apply(new DefinitionFiles.Request(text, false, false));
            } else {
                assertThat(Answers.rows(engine, query).replace("],[", "\n").replaceAll("[\\[\\]\"]", ""))
                        .isEqualTo(text.strip().replaceAll(" *[|] *", ","));
                answers++;
            }
        }
        assertThat(answers).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sql.md", "functions.md", "windows.md"})
    void everyExampleRunsAsAViewAndGivesRows(String page) throws IOException {
        String tables = examples("sql.md").get(0);
        TestEngine engine = withTables(tables);
        List<SqlStatement> statements = examples(page).stream()
                .filter(example -> !example.equals(tables))
                .flatMap(example -> SqlStatement.parse(example).stream())
                .toList();

        assertThat(statements).isNotEmpty().allSatisfy(statement -> {
            if (statement.text().startsWith("CREATE FUNCTION")) {
                engine.execute(statement.text());
                return;
            }
            String name = statement.created().orElse("example");
            engine.execute(
                    statement.created().isPresent()
                            ? statement.text()
                            : "CREATE MATERIALIZED VIEW example AS " + statement.text());
            Result rows = engine.execute("SELECT * FROM " + name);
            engine.execute("DROP VIEW " + name);
            assertThat(rows.rowCount()).as(statement.text()).isPositive();
            assertThat(rows.errorCount()).as(statement.text()).isZero();
        });
    }
}
