package io.riffle.app.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * The console on a deployment of two instances with authentication, while those and Kafka stop, and with 500 views. It takes minutes, so
 * only {@code bench/run console} runs it.
 */
@Timeout(600)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ConsoleUnderFaults {
    private static final String ADMIN = "an-admin-token-0123";
    private static final String READER = "a-read-token-012345";

    private static final List<RiffleProcess> PROCESSES = new ArrayList<>();
    private static RiffleProcess broker;
    private static RiffleProcess one;
    private static RiffleProcess other;
    private static Topics topics;
    private static Client client;

    private Browser browser;

    private static RiffleProcess launch(Path directory, String... arguments) throws IOException {
        RiffleProcess process = new RiffleProcess(directory, RiffleProcess.QUICK_START, arguments);
        PROCESSES.add(process);
        return process.launch();
    }

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        broker = launch(directory.resolve("broker"), "serve", "--riffle.prefix=_unused")
                .awaitReady();
        String[] arguments = {
            "serve",
            "--bootstrap-servers=" + broker.bootstrapServers(),
            "--riffle.auth.admin-tokens=" + ADMIN,
            "--riffle.auth.read-tokens=" + READER
        };
        one = launch(directory.resolve("one"), arguments).awaitReady();
        other = launch(directory.resolve("other"), arguments).awaitReady();
        client = admin(one);
        topics = new Topics(broker.bootstrapServers());
        topics.create("clicks", 8);
        client.sql("""
                CREATE TABLE clicks (shop text, n int) WITH (topic = 'clicks');
                CREATE MATERIALIZED VIEW by_shop AS SELECT shop, count(*) AS n FROM clicks GROUP BY shop ORDER BY n DESC, shop;
                CREATE SINK dead FROM ERRORS OF by_shop WITH (topic = 'dead')""");
        await().atMost(Duration.ofMinutes(3))
                .until(() -> Stream.of(one, other)
                        .allMatch(each -> Pattern.compile("riffle_view_local_buckets\\{.*} [1-7]")
                                .matcher(admin(each).text("/actuator/prometheus"))
                                .find()));
        for (int n = 0; n < 5000; n++) {
            topics.send("clicks", "" + n, "{\"shop\": \"%s\", \"n\": %s}".formatted(n % 5 == 0 ? "s" + n : "big", n));
        }
        topics.send("clicks", "x", "{\"shop\": \"a\", \"card\": \"4111\"").flush();
        client.sql("SELECT count(*) FROM by_shop");
    }

    @AfterAll
    static void stop() throws InterruptedException {
        Optional.ofNullable(topics).ifPresent(Topics::close);
        for (RiffleProcess process : PROCESSES) {
            process.close();
        }
    }

    @BeforeEach
    void openBrowser() {
        browser = new Browser();
    }

    @AfterEach
    void noScriptFailed() {
        try (Browser closing = browser) {
            assertThat(closing.complaints()).allMatch(line -> line.contains("Failed to load resource"));
        }
    }

    private static Client admin(RiffleProcess instance) {
        return instance.client().with("Authorization", "Bearer " + ADMIN);
    }

    /** The browser answers the server's challenge with what the address has, as it would with what a person types. */
    private void open(RiffleProcess instance, String token, String page) {
        browser.open(instance.url().replace("//", "//someone:" + token + "@") + "/" + page);
    }

    private void awaitLive() {
        browser.awaitTexts(
                "#live .pager .note", notes -> notes.singleElement().asString().endsWith("live"));
        browser.awaitTexts("#connection", texts -> texts.containsExactly(""));
    }

    @Test
    @Order(1)
    void eachOfTwoInstancesShowsTheWorkOfBoth() {
        for (RiffleProcess instance : List.of(one, other)) {
            open(instance, ADMIN, "#views/by_shop");

            browser.awaitTexts("#live td", cells -> cells.startsWith("big", "4000"));
            browser.awaitTexts(
                    "#plan [data-operator=Source] .cost",
                    costs -> costs.singleElement().asString().endsWith("rows 5K → 5K"));
            browser.awaitTexts(
                    "#notices p",
                    notices -> notices.anyMatch(
                            text -> text.matches("Hot key: (7[5-9]|8[0-5])% .* Reduce .* shop = 'big'.")));
            browser.awaitTexts("#partitions tbody tr", rows -> rows.hasSize(8));
            browser.awaitTexts("#errors td", cells -> cells.anyMatch(cell -> cell.contains("card")));
            browser.click("nav a[href='#']");
            browser.awaitTexts("#detail .figures div", figures -> figures.contains("Instances2"));
        }
        assertThat(topics.messages("dead")).containsExactly("x {\"shop\": \"a\", \"card\": \"4111\"");
    }

    @Test
    @Order(2)
    void aReadTokenSeesViewsButNoMessagesAndChangesNothing() {
        open(one, READER, "#views/by_shop");
        awaitLive();
        browser.awaitTexts(
                "#errors td", cells -> cells.contains("clicks").noneMatch(cell -> cell.contains("\"card\": \"4111\"")));

        browser.run("DROP SINK dead");
        browser.awaitTexts(
                "#results .problem", texts -> texts.singleElement().asString().contains("42501"));
        browser.click("nav a[href='#topics']");
        browser.click("#topics a[href='#topics/clicks']");
        browser.awaitTexts(
                "#messages .problem", texts -> texts.singleElement().asString().contains("only the admin role"));
        assertThat(one.client().tryGet("/v1/status").status()).isEqualTo(401);
    }

    @Test
    @Order(3)
    void aFrozenServerIsSaidNotToAnswer() throws Exception {
        open(one, ADMIN, "#views/by_shop");
        awaitLive();

        one.signal("STOP");
        try {
            browser.awaitTexts(
                    "#connection", texts -> texts.singleElement().asString().contains("does not answer"));
            assertThat(browser.texts(".state")).containsOnly("unknown");
            assertThat(browser.texts("#live .pager .note"))
                    .singleElement()
                    .asString()
                    .contains("standing still");
            browser.screenshot("frozen");
        } finally {
            one.signal("CONT");
        }
        awaitLive();
    }

    @Test
    @Order(4)
    void whileKafkaIsAwayItSaysSoAndKeepsTheRows() throws Exception {
        open(one, ADMIN, "#views/by_shop");
        awaitLive();

        broker.kill();
        try {
            browser.awaitTexts(
                    "#connection", texts -> texts.singleElement().asString().startsWith("Kafka is away"));
            assertThat(browser.texts("#live td")).startsWith("big", "4000");
            assertThat(browser.texts("#live .pager .note"))
                    .singleElement()
                    .asString()
                    .endsWith("Kafka is away");
            assertThat(client.text("/actuator/prometheus")).containsPattern("riffle_kafka_reachable\\S* 0");
            browser.screenshot("kafka-away");
            assertThat(client.rows("SELECT row_count, lag_messages FROM riffle_status WHERE name = 'by_shop'"))
                    .isEqualTo("[[1001,null]]");
        } finally {
            broker.start();
        }
        topics.send("clicks", "y", "{\"shop\": \"big\"}").flush();
        await().atMost(Duration.ofMinutes(2))
                .until(() -> browser.texts("#live td").contains("4001"));
        awaitLive();
    }

    @Test
    @Order(5)
    void oneInstanceGoesOnWhenTheOtherHasDied() throws Exception {
        open(one, ADMIN, "#views/by_shop");
        awaitLive();

        other.kill();
        topics.send("clicks", "z", "{\"shop\": \"big\"}")
                .send("clicks", "w", "broken")
                .flush();

        await().atMost(Duration.ofMinutes(2))
                .until(() -> browser.texts("#live td").contains("4002"));
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(
                        () -> assertThat(topics.messages("dead")).hasSize(2).contains("w broken"));
        awaitLive();
    }

    @Test
    @Order(6)
    void fiveHundredViewsCanBeListedFilteredAndOpened() throws IOException {
        for (int view = 0; view < 500; view++) {
            client.sql("CREATE MATERIALIZED VIEW v%s AS SELECT count(*) FROM by_shop WHERE n > %1$s".formatted(view));
        }
        client.sql("SELECT * FROM v499");
        open(one, ADMIN, "");
        browser.awaitTexts("nav a[href^='#views/']", links -> links.hasSize(501));
        assertThat(browser.texts("#graph .box").size()).isBetween(20, 50);
        browser.screenshot("many-views");

        Object millis = browser.script("""
                const began = performance.now();
                document.getElementById('filter').dispatchEvent(new Event('input'));
                document.body.getBoundingClientRect();
                return Math.round(performance.now() - began)""");
        browser.type("#filter", "v499");
        browser.awaitTexts(
                "#graph .name", names -> names.containsExactlyInAnyOrder("clicks", "clicks", "by_shop", "v499"));
        browser.click("#graph a[href='#views/v499']");
        browser.awaitTexts("#live td", cells -> cells.containsExactly("1"));
        for (String route : List.of("/v1/status", "/actuator/prometheus")) {
            long began = System.nanoTime();
            int length = client.text(route).length();
            System.out.printf(
                    "With 500 views %s takes %d ms for %d kB%n",
                    route, (System.nanoTime() - began) / 1_000_000, length / 1000);
        }
        System.out.printf("The overview is drawn again in %s ms%n", millis);
    }
}
