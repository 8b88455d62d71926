package io.riffle.app.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** The console in a browser, against a running demo. Screenshots go to {@code target/screenshots}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ConsoleCases {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    private final String url;
    private final String bootstrapServers;
    private final Client client;
    private Browser browser;

    ConsoleCases(String url, String bootstrapServers) {
        this.url = url;
        this.bootstrapServers = bootstrapServers;
        this.client = new Client(url);
    }

    /** Not before all, so that each test is reported as skipped if there is no browser. */
    @BeforeEach
    void openConsole() {
        browser = browser == null ? new Browser() : browser;
        browser.open(url + "/");
    }

    @AfterEach
    void noScriptFailedAndThePolicyBlockedNothing() {
        if (browser != null) {
            assertThat(browser.complaints()).allMatch(line -> line.matches(".*/v1/.* status of [45]\\d\\d.*"));
        }
    }

    @AfterAll
    void closeBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @Test
    void aViewShowsLiveRowsItsPlanAndItsThroughput() throws Exception {
        browser.click("nav a[href='#views/revenue_by_region']");
        browser.awaitTexts("#live tbody tr", rows -> rows.hasSize(4));
        List<String> before = browser.texts("#live tbody tr");
        browser.run(
                "SELECT category, product, revenue\nFROM top_products\nWHERE place = 1 ORDER BY revenue DESC LIMIT 3");

        browser.awaitTexts("#results tbody tr", rows -> rows.hasSize(3));
        browser.awaitTexts("#live tbody tr", rows -> rows.hasSize(4).isNotEqualTo(before));
        browser.awaitTexts("#plan .operator", names -> names.contains("View", "Reduce", "Exchange", "Import"));
        browser.awaitTexts(
                "#plan [data-operator=Reduce] .size",
                sizes -> sizes.hasSize(1).allMatch(size -> size.matches(".*: [1-9].*")));
        browser.awaitTexts(".latest", figures -> figures.last().asString().matches("[1-9][\\d,]*"));
        assertThat(browser.script("return performance.getEntriesByType('resource')"
                        + ".filter(entry => !entry.name.startsWith(location.origin)).length"))
                .isEqualTo(0L);
        Thread.sleep(1000 * Long.getLong("console.linger", 0));
        browser.screenshot("demo");
    }

    @Test
    void resultsKeepAllDigitsAndMarkupStaysText() {
        browser.run("SELECT 9007199254740993 AS \"<b>\", 0.12345678901234567890120, '" + MARKUP + "\\\" 1', NULL");

        browser.awaitTexts(
                "#results td",
                cells -> cells.containsExactly(
                        "9007199254740993", "0.12345678901234567890120", MARKUP + "\\\" 1", "NULL"));
        assertThat(browser.texts("#results th")).startsWith("<b>");
        assertThat(browser.texts("main img, main b")).isEmpty();
    }

    @Test
    void anErrorIsMarkedAtItsPositionAfterWideCharacters() throws Exception {
        browser.run("SELECT '😀😀';\nSELECT '😀', nope FROM totals");

        browser.awaitTexts(
                "#results .problem",
                texts -> texts.singleElement().asString().contains("42703", "(line 2, column 13)"));
        assertThat(browser.texts(".at-fault")).containsExactly("nope");
        browser.screenshot("error");
    }

    @Test
    void aViewFollowsRetractionsAndListsBadMessagesUntilItIsDropped() throws Exception {
        try (Topics topics = new Topics(bootstrapServers)) {
            topics.create("readings", 1);
            topics.send("readings", "1", "{\"n\": 10000000000000001}")
                    .send("readings", "2", "{\"n\": \"" + MARKUP + "\"}")
                    .send("readings", "3", "{\"n\": 9999999999999999}")
                    .flush();
            client.sql("""
                    CREATE TABLE readings (id int PRIMARY KEY, n bigint) WITH (topic = 'readings');
                    CREATE MATERIALIZED VIEW "<i>odd #1" AS SELECT n FROM readings""");
            browser.click("nav a[href*='odd']");

            browser.awaitTexts("#live td", cells -> cells.containsExactly("9999999999999999", "10000000000000001"));
            browser.awaitTexts(
                    "#errors td",
                    cells -> cells.endsWith("readings", "0", "1")
                            .anyMatch(cell -> cell.startsWith("{\"n\": \"" + MARKUP)));
            assertThat(browser.texts("#detail h2")).containsExactly("<i>odd #1");
            assertThat(browser.texts("main img, main i, nav i")).isEmpty();
            browser.screenshot("bad-messages");
            browser.clickButton("#errors", "Acknowledge all");
            browser.awaitTexts(
                    "#errors .pager .note",
                    notes -> notes.containsExactly("Page 1; 1 error in all, 0 not acknowledged"));

            topics.send("readings", "1", null)
                    .send("readings", "2", "{\"n\": 9999999999999999}")
                    .flush();

            browser.awaitTexts("#live td", cells -> cells.containsExactly("9999999999999999", "9999999999999999"));
            browser.awaitTexts("#errors td", cells -> cells.isEmpty());
        } finally {
            client.sql("DROP TABLE IF EXISTS readings CASCADE");
        }
        browser.awaitTexts("#detail", texts -> texts.containsExactly("There is no such view, table or sink."));
    }

    @Test
    void aTopicLeadsToATableWhoseViewsShowTheirOwnOrderTheirHotKeyAndTheirErrors() throws Exception {
        try (Topics topics = new Topics(bootstrapServers)) {
            topics.create("scores", 1);
            for (int n = 0; n < 500; n++) {
                topics.send(
                        "scores",
                        null,
                        "{\"team\": \"%s\", \"points\": %s}".formatted(n % 10 == 0 ? "t" + n : "big", n));
            }
            topics.flush();
            browser.click("nav a[href='#topics']");
            browser.click("#topics a[href='#topics/scores']");
            browser.awaitTexts(
                    "#messages tbody tr:first-child td",
                    cells -> cells.contains("499", "{\"team\": \"big\", \"points\": 499}"));
            browser.click("#create-table");
            browser.click("#run");
            browser.awaitTexts("#results .note", notes -> notes.containsExactly("CREATE TABLE"));
            browser.screenshot("topic");
            topics.send("scores", null, "broken").flush();
            client.sql("""
                    CREATE MATERIALIZED VIEW "best/day\\;%" AS SELECT team, points FROM scores ORDER BY points DESC;
                    CREATE MATERIALIZED VIEW teams AS SELECT team, count(*), max(points) FROM scores GROUP BY team;
                    CREATE VIEW plain AS SELECT points FROM scores;
                    CREATE SINK copy FROM plain WITH (topic = 'scores-copy', partitions = 1)""");

            pagesAndFiltersRows();
            namesTheHotKey();
            browser.click("#graph a[href='#tables/scores']");
            browser.click("#graph a[href='#sinks/copy']");
            browser.awaitTexts("#errors td", cells -> cells.contains("broken"));
            assertThat(browser.texts("#detail dt")).contains("Errors", "Lag", "State");
            browser.screenshot("sink");
            browser.click("nav a[href='#']");
            browser.awaitTexts("#attention a", names -> names.contains("copy", "teams"));
            browser.screenshot("overview");
        } finally {
            client.sql("DROP TABLE IF EXISTS scores CASCADE");
        }
    }

    private void pagesAndFiltersRows() {
        String points = "#live td:nth-child(2)";
        browser.click("nav a[href*='best']");
        browser.awaitTexts(points, cells -> cells.hasSize(100).startsWith("499").endsWith("400"));
        browser.clickButton("#live", "Next");
        browser.awaitTexts(points, cells -> cells.startsWith("399"));
        browser.type("#live input", "t490", Keys.ENTER);
        browser.awaitTexts(points, cells -> cells.containsExactly("490"));
        browser.click("#live .chip");
        browser.awaitTexts(points, cells -> cells.hasSize(100));
        browser.clickButton("#live", "points");
        browser.awaitTexts(points, cells -> cells.startsWith("0", "1", "2"));
        try (Stream<JsonNode> events = client.subscribe("best%2Fday%5C%3B%25")) {
            assertThat(events.findFirst().orElseThrow().get("changes")).isNotEmpty();
        }
    }

    private void namesTheHotKey() throws IOException {
        browser.click("nav a[href='#views/teams']");
        browser.awaitTexts(
                "#notices p",
                notices -> notices.anyMatch(
                        text -> text.matches("Hot key: \\d+% of the rows of Reduce .* have team = 'big'.")));
        List<String> plan = client.sql("EXPLAIN MATERIALIZED VIEW teams")
                .get("rows")
                .valueStream()
                .map(row -> row.get(0).asString().strip().split(" ")[0])
                .takeWhile(name -> !name.equals("State"))
                .toList();
        assertThat(plan).contains("Shared");
        assertThat(browser.texts("#plan .operator"))
                .containsExactlyInAnyOrderElementsOf(
                        plan.stream().filter(name -> !name.equals("Shared")).toList());
        assertThat(browser.texts("#plan .edge")).hasSize(plan.size() - 1);
        assertThat(browser.texts("#plan .node:not([data-heat='0'])")).isNotEmpty();
        assertThat(browser.overflowing("#plan, #graph")).isEqualTo(List.of());
        browser.screenshot("hot-key");
    }

    @Test
    void aStatementThatFailsAsItRunsIsMarkedAndTheResultsBeforeItShow() {
        browser.run("SELECT '😀';\nSELECT 1 / (orders - orders) FROM revenue_by_region;\nSELECT 3");

        browser.awaitTexts(
                "#results .problem",
                texts -> texts.singleElement().asString().contains("22012").endsWith("(line 2, column 1)"));
        assertThat(String.join("", browser.texts(".at-fault")))
                .isEqualTo("SELECT 1 / (orders - orders) FROM revenue_by_region");
        assertThat(browser.texts("#results td")).containsExactly("😀");
    }

    @Test
    void anErrorInASelectionHasOnePositionAndTheHistoryOutlastsAReload() {
        browser.editor("setValue('SELECT 1;\\n\\n\\nSELECT nope')");
        browser.editor("setSelection({line: 3, ch: 0}, {line: 3, ch: 11})");
        browser.click("#run");
        browser.awaitTexts(
                "#results .problem",
                texts -> texts.singleElement()
                        .asString()
                        .containsOnlyOnce("(line")
                        .endsWith("(line 4, column 8)"));

        browser.open(url + "/");
        browser.click("#show-history");

        assertThat(browser.texts("#history .past")).startsWith("SELECT nope");
    }

    @Test
    void aLongValueFitsNullsDifferAndResultsHideNoPage() throws IOException {
        browser.run(
                "SELECT repeat('x', 5000), 'null'::jsonb, NULL::jsonb FROM generate_series(1, 30); SELECT generate_series(1, 50)");
        browser.awaitTexts(
                "#results td:nth-child(2):not(.null)",
                cells -> cells.hasSize(30).containsOnly("null"));
        browser.click("#results summary");

        assertThat(browser.texts("#results td.null")).hasSize(30).containsOnly("NULL");
        assertThat(browser.overflowing("#results .scroller")).isEqualTo(List.of());
        browser.screenshot("long");

        browser.click("nav a[href='#views/totals']");
        browser.awaitTexts("#detail h2", names -> names.containsExactly("totals"));
        assertThat(browser.script(
                        "return document.querySelector('#detail h2').getBoundingClientRect().bottom < innerHeight / 2"))
                .isEqualTo(true);
        browser.script("scrollTo(0, 0)");
        browser.click("#close-results");
        assertThat(browser.texts("#results *")).isEmpty();
    }

    @Test
    void namesAreCompleted() {
        browser.awaitTexts("nav strong", names -> names.contains("totals"));
        browser.editor("setValue('')");
        browser.type(".CodeMirror textarea", "SELECT 1 FROM revenue_b");
        browser.awaitTexts(".CodeMirror-hint", names -> names.containsExactly("revenue_by_region"));
        browser.type(".CodeMirror textarea", Keys.ENTER, " r WHERE r.");
        browser.awaitTexts(".CodeMirror-hint", names -> names.containsExactly("region", "orders", "revenue"));
        browser.type(".CodeMirror textarea", Keys.ENTER);

        assertThat(browser.editor("getValue()")).isEqualTo("SELECT 1 FROM revenue_by_region r WHERE r.region");
    }

    @Test
    void anInsertWhoseAnswerIsLostIsSaidToHavePerhapsRunAndRunsOnce() throws IOException {
        client.sql("CREATE TABLE notes (n int) WITH (partitions = 1)");
        try (LossyProxy proxy = new LossyProxy(URI.create(url).getPort(), "INSERT INTO notes")) {
            browser.open(proxy.url() + "/");
            browser.run("INSERT INTO notes VALUES (1)");

            browser.awaitTexts(
                    "#results .problem",
                    texts -> texts.singleElement().asString().contains("It may have run"));
            assertThat(client.rows("SELECT n FROM notes")).isEqualTo("[[1]]");
            browser.open(url + "/");
            assertThat(browser.complaints()).allMatch(line -> line.contains("net::ERR_"));
        } finally {
            client.sql("DROP TABLE notes");
        }
    }

    @Test
    void aTableShowsItsColumns() {
        browser.click("nav a[href='#tables/customers']");

        browser.awaitTexts("#columns td", cells -> cells.containsExactly("id", "bigint", "region", "text"));
    }

    @Test
    void thePolicyStopsInlineScriptsAndTheDraftOutlastsAVisitToTheApiReference() {
        Object ran = browser.script("""
                const script = document.createElement('script');
                script.textContent = 'window.ran = true';
                document.body.append(script);
                return window.ran === true""");

        assertThat(ran).isEqualTo(false);
        assertThat(browser.complaints()).anyMatch(line -> line.contains("Content Security Policy"));
        browser.editor("setValue('SELECT 42')");
        browser.click("header a");
        browser.awaitTexts(".opblock-summary-path", paths -> paths.anyMatch(path -> path.contains("sql")));
        browser.open(url + "/");
        assertThat(browser.editor("getValue()")).isEqualTo("SELECT 42");
    }
}
