package io.riffle.engine.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Table;
import io.riffle.engine.DefinitionFiles;
import io.riffle.engine.Engine;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Applies files and alters tables at random. Each file gives its number to two views, which nobody may ever find apart. */
final class Deployer {
    static final String SINK = "copied";
    static final String STATEMENTS = file(0, 0)
            + "CREATE SINK IF NOT EXISTS copied FROM wide WITH (topic = 'copied', key = 'id', partitions = 1);";

    private static final Pattern NUMBER = Pattern.compile("SELECT (\\d+) AS file");

    private final World world;
    private final Random random;
    private int files;

    Deployer(World world) {
        this.world = world;
        this.random = world.random;
    }

    /** The view {@code wide} has a sink, and so only ever gains columns. */
    private static String file(int number, int width) {
        return """
                CREATE MATERIALIZED VIEW IF NOT EXISTS wide AS SELECT %1$s AS file, id::bigint AS id%2$s FROM notes;
                CREATE VIEW IF NOT EXISTS staged AS SELECT %1$s AS file;
                CREATE MATERIALIZED VIEW IF NOT EXISTS stamped AS SELECT file FROM staged;
                """.formatted(
                        number,
                        IntStream.range(0, width)
                                .mapToObj(", id::bigint + %1$s AS c%1$s"::formatted)
                                .collect(Collectors.joining()));
    }

    /** Takes definitions of other views, which are to change with these. */
    void apply(Instance instance, List<String> views) {
        files++;
        String sql = file(files, files / 2)
                + (random.nextBoolean() ? "CREATE TABLE notes (id %s PRIMARY KEY);".formatted(integer()) : "")
                + String.join(";", views);
        try {
            instance.engine().definitions().apply(new DefinitionFiles.Request(sql, false, false));
        } catch (SqlException e) {
            World.expect(e);
        }
    }

    private String integer() {
        return random.nextBoolean() ? "int" : "bigint";
    }

    /** A change to one of the tables below the views that {@link Books} checks. */
    String alteration(Instance instance) {
        Table table = Books.table(instance, world.pick(List.of("debits", "credits", "north")));
        String column = Books.amountOf(table);
        return "ALTER TABLE " + table.name() + " "
                + switch (random.nextInt(5)) {
                    case 0 -> "RENAME TO " + other(table.name());
                    case 1 -> "RENAME " + column + " TO " + other(column);
                    case 2 -> "ALTER " + column + " TYPE " + integer();
                    default ->
                        table.fields().stream().anyMatch(field -> field.name().equals("more"))
                                ? "DROP more"
                                : "ADD more text";
                };
    }

    private static String other(String name) {
        return name.endsWith("_") ? name.substring(0, name.length() - 1) : name + "_";
    }

    /** Every state of the catalog has all of a file or none. */
    static void checkWhole(Engine engine) {
        assertThat(Stream.of("wide", "staged")
                        .flatMap(name -> engine.schema().find(name).stream())
                        .flatMap(view -> NUMBER.matcher(view.sql()).results())
                        .map(MatchResult::group)
                        .distinct())
                .as("the files of which the catalog has a part")
                .hasSizeLessThan(2);
    }

    void read(Instance instance) {
        Users.attempt(instance, "SELECT count(*) FROM wide, stamped WHERE wide.file <> stamped.file")
                .ifPresent(result -> assertThat(Users.rows(result).counts())
                        .as("rows of another file")
                        .containsOnlyKeys(List.of(List.of(0L))));
    }

    /** The last message of each key is the view's row. */
    static void checkSink(World world, Engine engine) {
        Map<String, List<Long>> last = new HashMap<>();
        for (Messages.Plain message : world.broker.read(new Partition(SINK, 0), 0, Integer.MAX_VALUE)) {
            last.compute(
                    new String(message.key(), UTF_8),
                    (key, old) -> message.value() == null
                            ? null
                            : JsonMapper.shared()
                                    .readTree(message.value())
                                    .valueStream()
                                    .map(JsonNode::asLong)
                                    .toList());
        }
        Bag rows = new Bag();
        last.values().forEach(row -> rows.add(row, 1));
        assertThat(rows)
                .as(SINK)
                .isEqualTo(Users.rows(
                        engine.execute("SELECT * FROM wide", List.of()).get(0)));
    }
}
