package io.riffle.app.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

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
                    cells -> cells.endsWith("readings", "0", "1").anyMatch(cell -> cell.contains(MARKUP)));
            assertThat(browser.texts("#detail h2")).containsExactly("<i>odd #1");
            assertThat(browser.texts("main img, main i, nav i")).isEmpty();
            browser.screenshot("bad-messages");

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
    void aLargeViewIsSampledAndASharedOperatorIsDrawnOnce() throws Exception {
        try (Topics topics = new Topics(bootstrapServers)) {
            topics.create("numbers", 1);
            for (int n = 0; n < 150; n++) {
                topics.send("numbers", "" + n, "{\"n\": " + n + "}");
            }
            topics.flush();
            client.sql("""
                    CREATE TABLE numbers (n int) WITH (topic = 'numbers');
                    CREATE MATERIALIZED VIEW pairs AS SELECT a.n AS low, b.n AS high FROM numbers a, numbers b""");
            List<String> plan = client.sql("EXPLAIN MATERIALIZED VIEW pairs")
                    .get("rows")
                    .valueStream()
                    .map(row -> row.get(0).asString().strip().split(" ")[0])
                    .takeWhile(name -> !name.equals("State"))
                    .toList();
            browser.click("nav a[href='#views/pairs']");

            browser.awaitTexts(
                    "#live .note", notes -> notes.singleElement().asString().startsWith("200 of 22,500"));
            assertThat(plan).contains("Shared");
            browser.awaitTexts(
                    "#plan .operator",
                    names -> names.containsExactlyElementsOf(
                            plan.stream().filter(name -> !name.equals("Shared")).toList()));
            assertThat(browser.texts("#plan .edge")).hasSize(plan.size() - 1);
            browser.screenshot("large");
        } finally {
            client.sql("DROP TABLE IF EXISTS numbers CASCADE");
        }
    }

    @Test
    void aTableShowsItsColumns() {
        browser.click("nav a[href='#tables/customers']");

        browser.awaitTexts("#columns td", cells -> cells.containsExactly("id", "bigint", "region", "text"));
    }

    @Test
    void thePolicyStopsInlineScriptsAndLeavesTheApiReferenceWorking() {
        Object ran = browser.script("""
                const script = document.createElement('script');
                script.textContent = 'window.ran = true';
                document.body.append(script);
                return window.ran === true""");

        assertThat(ran).isEqualTo(false);
        assertThat(browser.complaints()).anyMatch(line -> line.contains("Content Security Policy"));
        browser.click("header a");
        browser.awaitTexts(".opblock-summary-path", paths -> paths.anyMatch(path -> path.contains("sql")));
    }
}
