package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import java.util.List;

/** Many small writes to Riffle's own tables. */
final class OwnTables {

    private static final int CLIENTS = 32;
    private static final int SECONDS = Integer.getInteger("seconds", 20);
    private static final int ROWS = 1000;
    private static final int UPDATES = 1_000_000;

    private OwnTables() {}

    /** Single rows from many connections, each alone and each between BEGIN and COMMIT. */
    static void inserts(Rig rig) throws Exception {
        RiffleProcess server = rig.server("2g");
        server.client().sql("CREATE TABLE t (id bigint PRIMARY KEY, client int, note text DEFAULT 'new')");
        Rig.timeView(server.client(), "v", "SELECT client, count(*) FROM t GROUP BY client");
        Pgbench pgbench = new Pgbench(rig.directory(), server.pgPort(), "");
        String pick = "\\set id random(1, 9000000000000000000)\n";
        String insert = "INSERT INTO t VALUES (:id, :client_id);\n";
        pgbench.run(pick + insert, CLIENTS, 2 * SECONDS);
        Rig.report("alone: %s", pgbench.run(pick + insert, CLIENTS, SECONDS));
        pgbench.run(pick + "BEGIN;\n" + insert + "COMMIT;", CLIENTS, SECONDS / 2);
        Rig.report("in transactions: %s", pgbench.run(pick + "BEGIN;\n" + insert + "COMMIT;", CLIENTS, SECONDS));
        Rig.check(
                server.client().rows("SELECT sum(count) = (SELECT count(*) FROM t), count(*) FROM v"),
                "[[true," + CLIENTS + "]]");
    }

    /** What Kafka keeps of a table whose rows have each been updated a thousand times. */
    static void updates(Rig rig) throws Exception {
        RiffleProcess server = rig.server("2g");
        Client client = server.client();
        client.sql(
                "CREATE TABLE t (id int PRIMARY KEY, n int, note text); INSERT INTO t SELECT id, 0, '' FROM generate_series(1, "
                        + ROWS + ") id");
        for (int round = 0; round < UPDATES / ROWS; round++) {
            client.sql("UPDATE t SET n = n + 1, note = md5(note || id) || md5(id || note)");
        }
        Rig.check(client.rows("SELECT sum(n) FROM t"), "[[" + UPDATES + "]]");
        for (int waited = 0; waited <= 420; waited += 60) {
            Thread.sleep(waited == 0 ? 0 : 60_000);
            Rig.report(
                    "after %d s: %.1f MB in the table's topic, and %.1f MB in the pool's",
                    waited,
                    rig.brokerBytes(List.of("_bench1-table")) / 1e6,
                    rig.brokerBytes(List.of("_bench1-pool")) / 1e6);
        }
    }
}
