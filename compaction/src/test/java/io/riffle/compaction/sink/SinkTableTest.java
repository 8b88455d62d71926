package io.riffle.compaction.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.compaction.Compactor;
import io.riffle.compaction.OtherEngine;
import io.riffle.compaction.catalog.Catalogs;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkTableTest extends SinkTest {
    private record Mapping(Type type, String value, String icebergType, String stored) {}

    @Test
    void aWriterWhoseClockWasAheadStopsNoOther() throws IOException {
        SinkTable first = createWith("+1 north|1");
        assertThat(changes(first, 1, "+1 south|2").commit(2)).isTrue();
        Path metadata = Path.of(URI.create(first.metadataLocation()));
        Files.writeString(
                metadata,
                Pattern.compile("(?<=-ms\":)\\d{13}")
                        .matcher(Files.readString(metadata))
                        .replaceAll(time -> Long.toString(Long.parseLong(time.group()) + 420_000)));

        SinkTable second = SinkTable.open(catalog, REVENUE);
        assertThat(second.load().currentSnapshot().timestampMillis())
                .isGreaterThan(System.currentTimeMillis() + 60_000);
        assertThat(changes(second, 2, "-1 north|1", "+1 west|3").commit(3)).isTrue();
        compactAll(second.load(), TINY);

        assertThat(content(second)).containsExactlyInAnyOrder("south|2", "west|3");
        assertThat(catalog.loadTable(Catalogs.tableName("shop.revenue")).history())
                .hasSize(4)
                .allMatch(entry -> entry.timestampMillis() <= System.currentTimeMillis());
    }

    @Test
    void aTableGainsAndWidensColumnsOnlyWithNewContent() {
        List<Field> before = List.of(new Field("id", Type.INTEGER), new Field("total", Type.numeric(5, 1)));
        List<Field> after = List.of(
                new Field("a.b", Type.TEXT),
                new Field("id", Type.BIGINT),
                new Field("n", Type.INTEGER),
                new Field("total", Type.numeric(9, 1)));
        Function<List<Field>, SinkDefinition> definition =
                fields -> new SinkDefinition("s1", "shop.grown", fields, "total", "bucket(2, id)", List.of("id"));
        try (SinkTransaction first =
                SinkTable.create(catalog, definition.apply(before)).replacement(space, MEMORY_BYTES)) {
            first.add(batch(before, List.of("+1 1|1.5", "+1 2|2.5")));
            assertThat(first.commit(1)).isTrue();
        }

        SinkTable sink = SinkTable.open(catalog, definition.apply(after));
        assertThatThrownBy(() -> sink.changesAfter(1, space, MEMORY_BYTES)).hasMessageContaining("has the columns");
        sink.replacement(space, MEMORY_BYTES).close();
        compactAll(sink.load(), TINY);
        assertThat(content(sink)).containsExactlyInAnyOrder("null|1|null|1.5", "null|2|null|2.5");

        SinkTable restarted = SinkTable.open(catalog, definition.apply(after));
        try (SinkTransaction whole = restarted.replacement(space, MEMORY_BYTES)) {
            whole.add(batch(after, List.of("+1 x|1|7|1.5", "+1 y|3000000000|8|12345678.5")));
            assertThat(whole.commit(2)).isTrue();
        }
        try (SinkTransaction next = restarted.changesAfter(2, space, MEMORY_BYTES)) {
            next.add(batch(after, List.of("-1 x|1|7|1.5")));
            assertThat(next.commit(3)).isTrue();
        }
        assertThat(content(restarted)).containsExactly("y|3000000000|8|12345678.5");
        assertThatThrownBy(() -> SinkTable.open(catalog, definition.apply(before)))
                .hasMessageContaining("has the columns");
    }

    @Test
    void everyKindIsWrittenAndFoundAgain() {
        String id = "f0000000-0000-0000-0000-000000000001";
        List<Mapping> mappings = List.of(
                new Mapping(Type.BOOLEAN, "t", "boolean", "true"),
                new Mapping(Type.SMALLINT, "-32768", "int", "-32768"),
                new Mapping(Type.INTEGER, "7", "int", "7"),
                new Mapping(Type.BIGINT, "9223372036854775807", "long", "9223372036854775807"),
                new Mapping(Type.numeric(5, 2), "-1.5", "decimal(5, 2)", "-1.50"),
                new Mapping(Type.numeric(Type.ANY, 2), "1.25", "decimal(38, 2)", "1.25"),
                new Mapping(Type.numeric(2, -3), "12345", "decimal(5, 0)", "12000"),
                new Mapping(Type.numeric(2, 4), "0.0012", "decimal(4, 4)", "0.0012"),
                new Mapping(Type.numeric(50, 1), "1e40", "string", "1" + "0".repeat(40) + ".0"),
                new Mapping(Type.NUMERIC, "NaN", "string", "NaN"),
                new Mapping(Type.REAL, "0.1", "float", "0.1"),
                new Mapping(Type.DOUBLE, "NaN", "double", "NaN"),
                new Mapping(Type.varchar(3), "日本語", "string", "日本語"),
                new Mapping(Type.UNKNOWN, "x", "string", "x"),
                new Mapping(Type.of(Kind.BYTEA), "\\x00ff", "binary", "00ff"),
                new Mapping(Type.of(Kind.UUID), id, "uuid", id),
                new Mapping(Type.of(Kind.DATE), "0001-01-01", "date", "0001-01-01"),
                new Mapping(Type.of(Kind.TIME), "23:59:59.999999", "time", "23:59:59.999999"),
                new Mapping(
                        Type.of(Kind.TIMESTAMP),
                        "1969-02-28 12:00:00.000042",
                        "timestamp",
                        "1969-02-28T12:00:00.000042"),
                new Mapping(Type.of(Kind.TIMESTAMPTZ), "2024-02-29 12:00+02", "timestamptz", "2024-02-29T10:00Z"),
                new Mapping(Type.of(Kind.INTERVAL), "1 day 2 hours", "string", "1 day 02:00:00"),
                new Mapping(Type.JSONB, "{\"b\":[1.50],\"a\":null}", "string", "{\"a\": null, \"b\": [1.50]}"),
                new Mapping(Type.JSON, "{\"b\":1, \"a\":2}", "string", "{\"b\":1, \"a\":2}"),
                new Mapping(new Type(Kind.CHAR, 3, Type.ANY), "é", "string", "é  "),
                new Mapping(Type.TEXT.array(), "{a b, NULL}", "string", "{\"a b\",NULL}"));
        assertThat(mappings).extracting(mapping -> mapping.type.kind()).containsAll(Kind.elements());
        List<Field> fields = new ArrayList<>();
        mappings.forEach(mapping -> fields.add(new Field("?column " + fields.size() + ".x", mapping.type)));
        String row = String.join("|", mappings.stream().map(Mapping::value).toList());
        String nulls = "null|".repeat(fields.size());
        SinkTable sink = SinkTable.create(catalog, new SinkDefinition("s", "a.b", fields, "", "", List.of()));

        commit(sink.replacement(space, MEMORY_BYTES), fields, 1, "2 " + row, "1 " + nulls);
        compactAll(sink.load(), TINY);
        commit(sink.changesAfter(1, space, MEMORY_BYTES), fields, 2, "-1 " + row, "-1 " + nulls);

        assertThat(rows(sink.load())).hasSize(1);
        Record stored = rows(sink.load()).get(0);
        for (int column = 0; column < fields.size(); column++) {
            Object value = stored.get(column);
            assertThat(sink.load().schema().columns().get(column).type()).hasToString(mappings.get(column).icebergType);
            assertThat(value instanceof ByteBuffer bytes ? HexFormat.of().formatHex(bytes.array()) : value)
                    .hasToString(mappings.get(column).stored);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "NUMERIC, NaN, 'decimal(38, 0)'",
        "NUMERIC, 100000000000000000000000000000000000000, 'decimal(38, 0)'",
        "DATE, infinity, date",
        "TIMESTAMP, -infinity, timestamp",
        "TIME, 24:00:00, time"
    })
    void aValueThatIcebergCannotHoldStopsCommitsUntilTheViewTakesItBack(Kind kind, String value, String type) {
        List<Field> fields = List.of(new Field("v", new Type(kind, Type.ANY, kind == Kind.NUMERIC ? 0 : Type.ANY)));
        SinkTable sink = SinkTable.create(catalog, new SinkDefinition("s", "a.b", fields, "", "", List.of()));
        SinkTransaction transaction = sink.replacement(space, MEMORY_BYTES);

        assertRefused(
                () -> commit(transaction, fields, 1, "1 " + value, "1 null"),
                SqlState.DATA_EXCEPTION,
                "column \"v\" holds " + value + ", which Iceberg's type " + type + " cannot");
        assertThat(sink.committedEpoch()).isEmpty();

        commit(transaction, fields, 2, "-1 " + value);
        assertThat(content(sink)).containsExactly("null");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a.b | nope            |                 | UNDEFINED_COLUMN        | invalid sort_by 'nope': column "nope" does not exist
            a.b | "Region"        |                 | UNDEFINED_COLUMN        | column "Region" does not exist
            a.b | region,         |                 | INVALID_PARAMETER_VALUE | expected a column at the end
            a.b | region down     |                 | INVALID_PARAMETER_VALUE | expected a comma at "down"
            a.b | region NULLS    |                 | INVALID_PARAMETER_VALUE | expected FIRST or LAST
            a.b | region, REGION  |                 | DUPLICATE_COLUMN        | column "region" is named twice
            a.b | mean            |                 | DATATYPE_MISMATCH       | would sort as text; cast it in the view
            a.b |                 | day(region)     | INVALID_PARAMETER_VALUE | Invalid source type string for transform: day
            a.b |                 | week(region)    | UNDEFINED_FUNCTION      | there is no transform week
            a.b |                 | bucket(0, region) | INVALID_PARAMETER_VALUE | expected a positive number at "0"
            a.b |                 | bucket(region)  | INVALID_PARAMETER_VALUE | expected "," at ")"
            a.b |                 | region, region  | INVALID_PARAMETER_VALUE | Cannot use partition name more than once
            b   |                 |                 | INVALID_PARAMETER_VALUE | is named NAMESPACE.TABLE
            """)
    void badOptionsSayWhatIsWrongAndMakeNoTable(
            String name, String sortBy, String partitionBy, SqlState state, String detail) {
        SinkDefinition definition = new SinkDefinition(
                "s",
                name,
                List.of(new Field("region", Type.TEXT), new Field("mean", Type.NUMERIC)),
                sortBy == null ? "" : sortBy,
                partitionBy == null ? "" : partitionBy,
                List.of());

        assertRefused(() -> SinkTable.create(catalog, definition), state, detail);

        assertThat(catalog.tableExists(Catalogs.tableName("a.b"))).isFalse();
    }

    @Test
    void filesAreInTheOrderAskedForWithPostgresNullsAndThenByKey() {
        SinkTable sink = SinkTable.create(catalog, new SinkDefinition("s", "a.b", FIELDS, "", "", List.of("total")));
        with(sink.replacement(space, MEMORY_BYTES), "1 a|2", "1 b|1", "1 null|3", "1 b|null")
                .commit(1);
        assertThat(content(sink)).containsExactly("b|1", "a|2", "null|3", "b|null");

        sink.sortBy("Region desc");
        compactAll(sink.load(), TINY);

        assertThat(content(sink)).containsExactly("null|3", "b|1", "b|null", "a|2");
    }

    @Test
    void openingWritesNothingAndNeverMakesATable() {
        assertRefused(() -> SinkTable.open(catalog, REVENUE), SqlState.UNDEFINED_TABLE, "does not share its catalog");
        String location = createWith("1 north|1").metadataLocation();

        assertThat(SinkTable.open(catalog, REVENUE).metadataLocation()).isEqualTo(location);
        assertThat(SinkTable.create(catalog, REVENUE).metadataLocation()).isEqualTo(location);
        assertThat(path(location)).isRegularFile();
    }

    @Test
    void aNewSinkTakesOverAnOldOnesTableAndFencesIt() {
        SinkTable old = createWith("1 north|1");

        SinkTable next =
                SinkTable.create(catalog, new SinkDefinition("s2", REVENUE.table(), FIELDS, "", "", List.of()));

        assertThat(next.committedEpoch()).isEmpty();
        try (SinkTransaction late = changes(old, 1, "1 south|1")) {
            assertRefused(() -> late.commit(2), SqlState.WRONG_OBJECT_TYPE, "another sink has taken it over");
        }
        assertThat(with(next.replacement(space, MEMORY_BYTES), "1 west|1").commit(1))
                .isTrue();
        assertThat(content(next)).containsExactly("west|1");
    }

    @Test
    void aMarkThatOnlyASnapshotHasIsKeptBeforeThatExpires() throws InterruptedException {
        SinkTable sink = createWith("1 north|1");
        Table table = sink.load();
        table.updateProperties().remove("riffle.last-commit").commit();
        table.rewriteManifests().commit();
        Thread.sleep(5);

        assertThat(new Compactor(TINY, space).expireSnapshots(table, Duration.ZERO))
                .isEqualTo(1);

        assertThat(sink.committedEpoch()).hasValue(1);
    }

    private static SinkDefinition reading(String id, String topic, String topicId, long offset) {
        return new SinkDefinition(
                id,
                REVENUE.table(),
                REVENUE.fields(),
                REVENUE.sortBy(),
                REVENUE.partitionBy(),
                REVENUE.key(),
                new Inputs(Map.of(topic, new Inputs.Start(topicId, List.of(offset)))));
    }

    private SinkTable sinkOfOrders() {
        SinkTable sink = SinkTable.create(catalog, reading("first", "orders", "a", 5));
        assertThat(with(sink.firstRows(space, MEMORY_BYTES), "1 north|1").commit(1))
                .isTrue();
        return sink;
    }

    @Test
    void anotherSinksRowsGoOnlyIfTheNewViewReadsAllThatTheyCameFrom() {
        SinkTable first = sinkOfOrders();

        for (SinkDefinition lacking : List.of(
                reading("later", "orders", "a", 6),
                reading("remade", "orders", "b", 0),
                reading("other", "refunds", "c", 0))) {
            assertThatThrownBy(() -> SinkTable.create(catalog, lacking))
                    .hasMessageContaining("may lack messages of topic \"orders\"");
        }
        assertThat(first.committedEpoch()).hasValue(1);
        assertThat(SinkTable.create(catalog, reading("same", "orders", "a", 5)).committedEpoch())
                .isEmpty();
    }

    @Test
    void aTableWhoseOnlyRecordIsInItsSnapshotsGoesOnWithItsSinkAndToNoOther() {
        Table table = sinkOfOrders().load();
        table.updateProperties()
                .remove("riffle.last-commit")
                .remove("riffle.inputs")
                .commit();
        assertThatThrownBy(() -> SinkTable.create(catalog, reading("next", "orders", "a", 0)))
                .hasMessageContaining("does not say which messages");

        SinkTable sink = SinkTable.open(catalog, reading("first", "orders", "a", 5));
        table.refresh();
        table.rewriteManifests().commit();
        table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

        assertThat(with(sink.changesAfter(1, space, MEMORY_BYTES), "1 south|2").commit(2))
                .isTrue();
        assertThat(content(sink)).containsExactlyInAnyOrder("north|1", "south|2");
    }

    @Test
    void firstRowsNeverTakeThePlaceOfTheSinksOwn() {
        SinkTable sink = SinkTable.create(catalog, REVENUE);
        SinkTransaction late = with(sink.firstRows(space, MEMORY_BYTES), "1 south|2");
        assertThat(with(sink.firstRows(space, MEMORY_BYTES), "1 north|1").commit(1))
                .isTrue();

        assertThat(late.commit(2)).isFalse();
        assertThat(content(sink)).containsExactly("north|1");
    }

    @Test
    void aTableOfAnotherShapeOrWithSomeoneElsesDataIsRefused() {
        Table table = catalog.createTable(
                Catalogs.tableName(REVENUE.table()), Layout.of(REVENUE).schema(), null, Map.of("format-version", "3"));
        assertRefused(
                () -> SinkTable.create(
                        catalog, new SinkDefinition("s", REVENUE.table(), FIELDS.subList(0, 1), "", "", List.of())),
                SqlState.INVALID_TABLE_DEFINITION,
                "has the columns (region string, total long), and the sink needs (region string)");

        new OtherEngine(table).append(List.of(OtherEngine.row(table.schema(), "north", 1L)));

        assertRefused(() -> SinkTable.create(catalog, REVENUE), SqlState.DUPLICATE_TABLE, "data that no sink wrote");
    }

    private static void commit(SinkTransaction transaction, List<Field> fields, long epoch, String... diffs) {
        transaction.add(batch(fields, List.of(diffs)));
        assertThat(transaction.commit(epoch)).isTrue();
    }

    private static void assertRefused(ThrowingCallable action, SqlState state, String detail) {
        assertThatThrownBy(action).isInstanceOfSatisfying(SqlException.class, refused -> {
            assertThat(refused.detail()).contains(detail);
            assertThat(refused.state()).isEqualTo(state);
        });
    }
}
