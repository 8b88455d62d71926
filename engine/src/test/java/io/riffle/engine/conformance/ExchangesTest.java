package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Explain;
import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which rows a plan moves between buckets, as EXPLAIN shows it. */
class ExchangesTest {
    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 1, Optional.empty());

    @BeforeEach
    void createTables() {
        for (String name : List.of("a", "b", "c")) {
            engine.execute("CREATE TABLE " + name + " (id int PRIMARY KEY, k int, v int) WITH (partitions = 4)");
        }
        engine.execute("CREATE TABLE single (id int PRIMARY KEY, k int, v int) WITH (partitions = 1)");
    }

    @Test
    void aReduceOrTopKStaysInPlaceIfItsGroupsIncludeTheKey() {
        topic("upserts", 4, "id int PRIMARY KEY", ", partitioner = 'murmur2'");
        topic("keyed", 4, "id int", ", key = 'id', partitioner = 'crc32'");
        for (String table : List.of("a", "upserts", "keyed")) {
            assertThat(exchanges("SELECT id, k, sum(v), max(v) FROM " + table + " WHERE v > 0 GROUP BY k, id"))
                    .isEmpty();
            assertThat(plan("SELECT DISTINCT ON (id) * FROM " + table + " ORDER BY id, v"))
                    .noneMatch(line -> line.startsWith("Exchange") || line.startsWith("TopK bucket"));
            assertThat(exchanges("SELECT k, sum(v) FROM " + table + " GROUP BY k"))
                    .hasSize(1);
        }
    }

    @Test
    void aWindowRunsWhereItsPartitionLies() {
        String query =
                "SELECT lag(v) OVER w, sum(v) OVER (w ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), max(v) OVER (PARTITION BY %1$s),"
                        + " rank() OVER (PARTITION BY %1$s ORDER BY v DESC) FROM a WINDOW w AS (PARTITION BY %1$s ORDER BY v)";

        assertThat(exchanges(query.formatted("id"))).isEmpty();
        assertThat(exchanges(query.formatted("k"))).hasSize(1);
    }

    @Test
    void aTopicWithNoKeyIsMoved() {
        topic("loose", 4, "id int", "");

        assertThat(exchanges("SELECT id, sum(v) FROM loose GROUP BY id")).hasSize(1);
    }

    @Test
    void aKeyPlacesNoRowsUnlessItsPartitionerIsDeclared() {
        topic("upserts", 4, "id int PRIMARY KEY", "");
        topic("keyed", 4, "id int", ", key = 'id'");

        assertThat(exchanges("SELECT id, sum(v) FROM keyed GROUP BY id")).containsExactly("sum_and_hash");
        assertThat(Explain.lines(engine.find("upserts").orElseThrow().plan()))
                .filteredOn(line -> line.contains("Exchange hash"))
                .hasSize(1);
        assertThat(exchanges("SELECT id, sum(a.v) FROM upserts JOIN a USING (id) GROUP BY id"))
                .isEmpty();
    }

    @Test
    void aPartOfAKeyDoesNotPlaceRows() {
        topic("pairs", 4, "id int", ", key = 'id, k', partitioner = 'murmur2'");

        assertThat(exchanges("SELECT id, sum(v) FROM pairs GROUP BY id")).hasSize(1);
        assertThat(exchanges("SELECT id, sum(v) FROM pairs GROUP BY k, id")).isEmpty();
    }

    @Test
    void placementSurvivesRenamingAndWideningButNotArithmetic() {
        assertThat(exchanges("SELECT x, count(*) FROM (SELECT id::numeric AS x FROM a) q GROUP BY x"))
                .isEmpty();
        assertThat(exchanges("SELECT x, count(*) FROM (SELECT id / 2 AS x FROM a) q GROUP BY x"))
                .hasSize(1);
    }

    @Test
    void aJoinMovesOnlyTheSidesThatAreNotInPlace() {
        for (String join : List.of("JOIN", "LEFT JOIN", "FULL JOIN")) {
            assertThat(exchanges("SELECT * FROM a " + join + " b ON a.id = b.id"))
                    .isEmpty();
        }
        assertThat(exchanges("SELECT * FROM a JOIN b ON a.id = b.id AND a.k = b.k"))
                .isEmpty();
        assertThat(exchanges("SELECT * FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.id = a.id)"))
                .isEmpty();
        assertThat(exchanges("SELECT * FROM a JOIN b ON a.k = b.id")).hasSize(1);
        assertThat(exchanges("SELECT * FROM a JOIN b ON a.id = b.k")).hasSize(1);
        assertThat(exchanges("SELECT * FROM a JOIN b ON a.k = b.k")).hasSize(2);
    }

    @Test
    void anExchangeServesTheOperatorsAfterIt() {
        assertThat(exchanges("SELECT b.k, sum(a.v) FROM a JOIN b ON a.k = b.k GROUP BY b.k"))
                .hasSize(2);
        assertThat(exchanges("SELECT * FROM a JOIN b ON a.k = b.k JOIN c ON c.id = b.k"))
                .hasSize(2);
        assertThat(exchanges("SELECT * FROM (SELECT k, sum(v) FROM a GROUP BY k) q JOIN b ON b.id = q.k"))
                .hasSize(1);
        assertThat(exchanges("SELECT k, sum(v) FROM (SELECT DISTINCT ON (k) k, v FROM a) q GROUP BY k"))
                .hasSize(1);
    }

    @Test
    void ownTablesJoinInPlaceOnlyIfTheyAreEquallyWide() {
        engine.execute("CREATE TABLE x (id int PRIMARY KEY) WITH (partitions = 2)");
        engine.execute("CREATE TABLE y (id bigint PRIMARY KEY) WITH (partitions = 2)");

        assertThat(exchanges("SELECT * FROM a JOIN x USING (id)")).hasSize(1);
        assertThat(exchanges("SELECT * FROM x JOIN y USING (id) JOIN a USING (id)"))
                .hasSize(1);
    }

    @Test
    void topicsJoinInPlaceOnlyWithTheSamePartitionerWidthAndKeyEncoding() {
        topic("base", 4, "id int PRIMARY KEY", ", partitioner = 'murmur2'");
        topic("alike", 4, "id bigint", ", key = 'id', partitioner = 'murmur2'");
        topic("silent", 4, "id int PRIMARY KEY", "");
        topic("silent2", 4, "id int PRIMARY KEY", "");
        topic("other_hash", 4, "id int PRIMARY KEY", ", partitioner = 'crc32'");
        topic("narrow", 2, "id int PRIMARY KEY", ", partitioner = 'murmur2'");
        topic("objects", 4, "id int PRIMARY KEY", ", partitioner = 'murmur2', key_layout = 'object'");
        topic("decimals", 4, "id numeric(8,2) PRIMARY KEY", ", partitioner = 'murmur2'");

        assertThat(exchanges("SELECT * FROM base JOIN alike USING (id)")).isEmpty();
        for (String table : List.of("other_hash", "narrow", "objects", "decimals")) {
            assertThat(exchanges("SELECT * FROM base JOIN " + table + " USING (id)"))
                    .as(table)
                    .hasSize(2);
        }
        assertThat(exchanges("SELECT * FROM base JOIN silent USING (id)")).hasSize(1);
        assertThat(exchanges("SELECT * FROM silent JOIN silent2 USING (id)")).isEmpty();
        assertThat(exchanges("SELECT * FROM base JOIN a USING (id)")).hasSize(1);
    }

    @Test
    void keysThatAreObjectsMustHaveTheSameNames() {
        String options = ", partitioner = 'crc32', key_layout = 'object'";
        topic("x", 4, "id int", ", key = 'id'" + options);
        topic("y", 4, "id int", ", key = 'id'" + options);
        topic("z", 4, "id int", ", key = 'k'" + options);

        assertThat(exchanges("SELECT * FROM x JOIN y ON x.id = y.id")).isEmpty();
        assertThat(exchanges("SELECT * FROM x JOIN z ON x.id = z.k")).hasSize(2);
    }

    @Test
    void aTopicAgreesWithItselfOnlyColumnForColumn() {
        topic("x", 4, "id int", ", key = 'id, k', partitioner = 'murmur2'");
        engine.execute("CREATE TABLE y (id int, k int) WITH (topic = 'x', key = 'k, id', partitioner = 'murmur2')");

        assertThat(exchanges("SELECT * FROM x JOIN x again USING (id, k)")).isEmpty();
        assertThat(exchanges("SELECT * FROM x JOIN y ON x.id = y.k AND x.k = y.id"))
                .hasSize(2);
    }

    @Test
    void aJoinWithNoEqualityLeavesTheWideSideSpreadOut() {
        assertThat(exchanges("SELECT * FROM a WHERE v > (SELECT avg(v) FROM b)"))
                .containsExactly("broadcast", "sum_and_hash");
        assertThat(exchanges("SELECT * FROM a JOIN b ON a.v < b.v")).containsExactly("broadcast");
        assertThat(exchanges("SELECT * FROM single JOIN a ON single.v < a.v")).containsExactly("broadcast");
        assertThat(exchanges("SELECT * FROM (VALUES (1), (2)) q (x) JOIN a ON x < a.v"))
                .containsExactly("broadcast");
    }

    @Test
    void thereIsNoCrossProductWhereTablesAreConnected() {
        for (String query : List.of(
                "SELECT * FROM a, b, c WHERE a.k = c.k AND b.v = c.v",
                "SELECT * FROM (SELECT a.k, b.v FROM a, b) q, c WHERE q.k = c.k AND q.v = c.v",
                "SELECT * FROM a, b WHERE (a.k = b.k AND a.v = 1) OR (a.k = b.k AND b.v = 2)",
                "SELECT * FROM a, b, LATERAL (SELECT count(*) FROM c WHERE c.k = a.k) q WHERE a.v = b.v")) {
            assertThat(plan(query)).as(query).noneMatch(line -> line.startsWith("Join key=()"));
        }
    }

    @Test
    void filtersAndUnusedColumnsAreDroppedBeforeRowsMove() {
        topic("log", 4, "id int", "");
        List<String> plan = plan("SELECT a.id FROM a JOIN log b ON a.id = b.k WHERE b.v > 5");

        assertThat(plan)
                .anyMatch(line -> line.startsWith("Probe a (id) "))
                .anyMatch(line -> line.startsWith("Source log (k, v) "));
        assertThat(String.join("\n", plan)).containsSubsequence("Exchange", "Project (k)", "Filter (v > 5)");
    }

    private void topic(String name, int partitions, String id, String options) {
        engine.createTopic(name, partitions);
        engine.execute("CREATE TABLE %s (%s, k int, v int) WITH (topic = '%s'%s)".formatted(name, id, name, options));
    }

    private List<String> plan(String query) {
        return Answer.of(engine.execute("EXPLAIN " + query)).rows().stream()
                .map(row -> row.get(0).strip())
                .toList();
    }

    /** How each exchange routes its rows. An index that the view would make has one. */
    private List<String> exchanges(String query) {
        List<String> plan = plan(query);
        return Stream.concat(
                        plan.stream()
                                .filter(line -> line.startsWith("Exchange"))
                                .map(line -> line.split(" ")[1]),
                        plan.stream()
                                .flatMap(line -> Stream.of(line.split(" ")))
                                .filter(word -> word.startsWith("index="))
                                .distinct()
                                .map(index -> "hash"))
                .toList();
    }
}
