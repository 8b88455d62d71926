package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The recipes of the manual, as they are written there. */
class RecipesTest {
    private static final Pattern EXAMPLE = Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL);
    private static final List<String> STREAMS = List.of("orders", "payments", "logins", "clicks", "trades", "prices");

    private final EventFeed feed = new EventFeed(new TestEngine(new Sizes(4, 1 << 10, 8), 0, Optional.empty()), "");

    private void createRecipes() throws IOException {
        Stream.concat(STREAMS.stream(), Stream.of("customers")).forEach(topic -> feed.engine.createTopic(topic, 1));
        String text = Files.readString(Path.of("../docs/recipes.md"));
        EXAMPLE.matcher(text).results().forEach(example -> feed.engine.execute(example.group(1)));
    }

    private void send(String topic, int minute, String fields) {
        feed.engine.produce(
                topic,
                0,
                null,
                "{%s, 'at': '%s'}"
                        .formatted(fields, EventFeed.START.plusSeconds(60L * minute))
                        .replace('\'', '"')
                        .getBytes(UTF_8));
    }

    private void customer(String region) {
        feed.engine.produce(
                "customers",
                0,
                "{\"id\": 1}".getBytes(UTF_8),
                "{\"op\": \"u\", \"after\": {\"id\": 1, \"region\": \"%s\"}}"
                        .formatted(region)
                        .getBytes(UTF_8));
        feed.engine.execute("");
    }

    private List<String> written(String topic) {
        return feed.written(topic).stream()
                .map(value -> value.replaceAll("\"\\w+\":|[{}\"]|2024-01-01T|:00\\+00:00", ""))
                .toList();
    }

    @Test
    void eachRecipeWritesItsResultsOnce() throws IOException {
        createRecipes();
        customer("north");
        IntStream.of(0, 2, 4).forEach(minute -> send("logins", minute, "'user_id': 1, 'ok': false"));
        IntStream.of(5, 8, 11).forEach(minute -> send("logins", minute, "'user_id': 2, 'ok': false"));
        send("orders", 6, "'id': 1, 'customer_id': 1");
        send("orders", 12, "'id': 2, 'customer_id': 2");
        IntStream.of(7, 8, 66).forEach(minute -> send("payments", minute, "'order_id': 1"));
        send("payments", 73, "'order_id': 2");
        IntStream.of(0, 30, 61).forEach(minute -> send("clicks", minute, "'user_id': 1"));
        IntStream.of(0, 2, 4).forEach(minute -> send("trades", minute, "'item': 1"));
        IntStream.of(1, 4).forEach(minute -> send("prices", minute, "'item': 1, 'price': " + 10 * minute));
        feed.engine.execute("");
        customer("south");
        feed.engine.restartTasks();
        STREAMS.forEach(topic -> send(topic, 600, "'id': 9, 'customer_id': 1, 'order_id': 9"));

        assertThat(written("enriched")).containsExactly("1,north", "2,null", "9,south");
        assertThat(written("suspect")).containsExactly("1,1");
        assertThat(written("visits")).containsExactly("1,00:00,2", "1,01:01,1");
        assertThat(written("paid")).containsExactly("1,00:07", "2,01:13", "9,10:00");
        assertThat(written("unpaid")).containsExactly("2");
        assertThat(written("priced")).containsExactly("1,00:00,null", "1,00:02,10", "1,00:04,40");
        assertThat(feed.rows("SELECT * FROM unpaid")).containsExactly("2");
        for (String view : List.of("enriched", "suspect", "visits", "paid", "unpaid", "priced")) {
            assertThat(feed.rows("EXPLAIN VIEW " + view))
                    .as(view)
                    .filteredOn(line -> line.contains("nothing bounds it"))
                    .hasSize(1);
        }
    }
}
