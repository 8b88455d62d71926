package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.riffle.app.harness.RiffleProcess;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.jdbc.support.KeyHolder;

/** pgjdbc, and what is built on it. */
abstract class DriverCases {
    private final RiffleProcess server;

    /** Hibernate's row. */
    @Entity(name = "Pet")
    @Table(name = "pets")
    static class Pet {
        @Id
        UUID id = UUID.randomUUID();

        @Version
        int version;

        String name;
        BigDecimal weight;
        Instant born;
    }

    DriverCases(RiffleProcess server) {
        this.server = server;
    }

    private Connection connect(String more) throws SQLException {
        return DriverManager.getConnection(server.jdbcUrl() + more);
    }

    private static List<String> rows(ResultSet result, String... columns) throws SQLException {
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (String column : columns) {
                row.add(result.getString(column));
            }
            rows.add(row.toString());
        }
        return rows;
    }

    /** Once they are planned, the small ones are answered on the network's thread, and all else must go as before. */
    @Test
    void preparedLookUpsOfTheLatestRowsSeeOwnWritesAndNewDefinitions() throws SQLException {
        try (Connection connection = connect("&prepareThreshold=1&options=-c%20riffle.read=latest");
                Statement statement = connection.createStatement();
                PreparedStatement byKind = connection.prepareStatement("SELECT id FROM shelf WHERE kind = ?::int")) {
            statement.execute("""
                    CREATE TABLE wares (id int PRIMARY KEY, kind int);
                    INSERT INTO wares SELECT n, least(n, 50) FROM generate_series(1, 50000) n""");
            statement.execute("CREATE MATERIALIZED VIEW shelf AS SELECT * FROM wares ORDER BY kind, id");
            for (int kind = 1; kind <= 30; kind++) {
                byKind.setInt(1, kind);
                assertThat(rows(byKind.executeQuery(), "id")).containsExactly("" + kind);
                if (kind % 10 == 0) {
                    statement.execute("INSERT INTO wares VALUES (%s, %s)".formatted(-kind, kind));
                    for (int again = 0; again < 3; again++) {
                        assertThat(rows(byKind.executeQuery(), "id")).containsExactlyInAnyOrder("" + -kind, "" + kind);
                    }
                }
            }
            byKind.setInt(1, 50);
            assertThat(rows(byKind.executeQuery(), "id")).hasSize(49_951);
            byKind.setString(1, "none");
            for (int again = 0; again < 3; again++) {
                assertThatThrownBy(byKind::executeQuery).hasMessageContaining("invalid input syntax");
            }
            byKind.setString(1, "7");
            assertThat(rows(byKind.executeQuery(), "id")).containsExactly("7");
            server.client().sql("DROP MATERIALIZED VIEW shelf");
            assertThatThrownBy(byKind::executeQuery).hasMessageContaining("\"shelf\" does not exist");
        }
    }

    @Test
    void valuesComeBackAsTheyWentInTextAndInBinary() throws SQLException {
        List<Object> values = List.of(
                true,
                (short) -3,
                1 << 20,
                1L << 40,
                new BigDecimal("-12345.0670"),
                1.5f,
                1e100,
                "it's ü",
                new UUID(1, 2),
                LocalDate.of(1999, 12, 31),
                LocalTime.of(1, 2, 3, 4000),
                LocalDateTime.of(2024, 2, 29, 12, 0),
                OffsetDateTime.parse("1969-01-01T00:00Z"));
        for (String mode : List.of("&preferQueryMode=simple", "&prepareThreshold=0", "&prepareThreshold=-1")) {
            try (Connection connection = connect(mode + "&options=-c%20TimeZone=Asia/Tokyo");
                    PreparedStatement select = connection.prepareStatement(
                            "SELECT " + "?, ".repeat(values.size()) + "?::bytea, ?::int[]")) {
                for (int place = 0; place < values.size(); place++) {
                    select.setObject(place + 1, values.get(place));
                }
                select.setBytes(values.size() + 1, new byte[] {0, -1});
                select.setObject(values.size() + 2, new Integer[] {7, null});
                ResultSet result = select.executeQuery();
                result.next();
                for (int place = 0; place < values.size(); place++) {
                    assertThat(result.getObject(place + 1, values.get(place).getClass()))
                            .as(mode)
                            .isEqualTo(values.get(place));
                }
                assertThat(result.getBytes(values.size() + 1)).containsExactly(0, -1);
                assertThat((Object[]) result.getArray(values.size() + 2).getArray())
                        .containsExactly(7, null);
            }
        }
    }

    @Test
    void metadataIsReadThroughAPool() throws SQLException {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(server.jdbcUrl());
            pool.setMaximumPoolSize(2);
            pool.setSchema("meta");
            JdbcClient jdbc = JdbcClient.create(pool);
            jdbc.sql("""
                    CREATE SCHEMA meta;
                    CREATE TABLE stock (shop int, item varchar(9), n numeric(5,1) NOT NULL DEFAULT 0, PRIMARY KEY (shop, item));
                    CREATE INDEX by_n ON stock (n DESC);
                    CREATE MATERIALIZED VIEW totals AS SELECT item, sum(n) FROM stock GROUP BY item;
                    COMMENT ON MATERIALIZED VIEW totals IS 'over all shops'""").update();
            KeyHolder keys = new GeneratedKeyHolder();
            assertThat(jdbc.sql("INSERT INTO stock (shop, item) VALUES (:shop, :item)")
                            .param("shop", 1)
                            .param("item", "nail")
                            .update(keys, "n"))
                    .isOne();
            assertThat(keys.getKey()).hasToString("0.0");
            assertThat(jdbc.sql("SELECT item FROM totals WHERE item IN (:items)")
                            .param("items", List.of("nail", "nut"))
                            .query(String.class)
                            .list())
                    .containsExactly("nail");
            assertThatThrownBy(() ->
                            jdbc.sql("INSERT INTO stock VALUES (1, 'nail')").update())
                    .isInstanceOf(DuplicateKeyException.class);

            try (Connection connection = pool.getConnection()) {
                DatabaseMetaData meta = connection.getMetaData();
                assertThat(connection.getSchema()).isEqualTo("meta");
                assertThat(rows(meta.getSchemas(), "TABLE_SCHEM")).contains("meta", "public");
                assertThat(rows(meta.getCatalogs(), "TABLE_CAT")).containsExactly("riffle");
                assertThat(rows(
                                meta.getTables(null, "meta", "%", new String[] {"TABLE", "MATERIALIZED VIEW"}),
                                "TABLE_NAME",
                                "REMARKS"))
                        .containsExactly("totals over all shops", "stock null");
                assertThat(rows(
                                meta.getColumns(null, "meta", "stock", null),
                                "COLUMN_NAME",
                                "TYPE_NAME",
                                "COLUMN_SIZE",
                                "IS_NULLABLE",
                                "COLUMN_DEF"))
                        .containsExactly("shop int4 10 NO null", "item varchar 9 NO null", "n numeric 5 NO 0");
                assertThat(rows(meta.getPrimaryKeys(null, "meta", "stock"), "COLUMN_NAME", "KEY_SEQ"))
                        .containsExactly("shop 1", "item 2");
                assertThat(rows(
                                meta.getIndexInfo(null, "meta", "stock", false, true),
                                "INDEX_NAME",
                                "COLUMN_NAME",
                                "ASC_OR_DESC"))
                        .containsExactly("stock_pkey shop A", "stock_pkey item A", "by_n n D");
                assertThat(rows(meta.getBestRowIdentifier(null, "meta", "stock", 0, true), "COLUMN_NAME"))
                        .containsExactly("shop", "item");
                assertThat(rows(meta.getTablePrivileges(null, "meta", "stock"), "PRIVILEGE"))
                        .contains("SELECT");
                assertThat(rows(meta.getTypeInfo(), "TYPE_NAME")).contains("jsonb", "_int4");
                assertThat(meta.getSQLKeywords()).contains("qualify");
                assertThat(meta.getMaxColumnNameLength()).isPositive();
                for (ResultSet none : List.of(
                        meta.getImportedKeys(null, "meta", "stock"),
                        meta.getExportedKeys(null, "meta", "stock"),
                        meta.getFunctions(null, "meta", "%"),
                        meta.getProcedures(null, "meta", "%"),
                        meta.getUDTs(null, "meta", "%", null))) {
                    assertThat(none.next()).isFalse();
                }
            }
            jdbc.sql("DROP SCHEMA meta CASCADE").update();
        }
    }

    @Test
    void hibernateMakesItsTableAndKeepsAnEntity() {
        Function<String, SessionFactory> factory = schemaAction -> new Configuration()
                .addAnnotatedClass(Pet.class)
                .setProperty("jakarta.persistence.jdbc.url", server.jdbcUrl())
                .setProperty("hibernate.hbm2ddl.auto", schemaAction)
                .setProperty("hibernate.hbm2ddl.halt_on_error", true)
                .buildSessionFactory();
        Pet rex = new Pet();
        rex.name = "rex";
        rex.born = Instant.parse("2020-01-02T03:04:05Z");
        try (SessionFactory sessions = factory.apply("update")) {
            sessions.inTransaction(session -> Stream.of(rex, new Pet()).forEach(session::persist));
            sessions.inTransaction(session -> session.find(Pet.class, rex.id).weight = new BigDecimal("7.5"));
        }
        try (SessionFactory sessions = factory.apply("validate")) {
            sessions.inTransaction(session -> {
                Pet found = session.createQuery("from Pet where name like :start order by born", Pet.class)
                        .setParameter("start", "r%")
                        .setMaxResults(1)
                        .getSingleResult();
                assertThat(List.of(found.version, found.weight, found.born))
                        .containsExactly(1, new BigDecimal("7.50"), rex.born);
                session.remove(found);
            });
        }
        assertThat(server.client().rows("SELECT count(*) FROM pets")).isEqualTo("[[1]]");
    }

    @Test
    void aBatchTakesEffectWholeAndRowsComeInPortions() throws SQLException {
        try (Connection connection = connect("&prepareThreshold=1");
                Statement statement = connection.createStatement();
                PreparedStatement insert = connection.prepareStatement("INSERT INTO batched VALUES (?)");
                PreparedStatement select = connection.prepareStatement("SELECT * FROM of_batched ORDER BY 1")) {
            statement.execute(
                    "CREATE TABLE batched (n int PRIMARY KEY); CREATE VIEW of_batched AS SELECT n FROM batched");
            for (int n : List.of(1, 2, 1)) {
                insert.setInt(1, n);
                insert.addBatch();
            }
            assertThatThrownBy(insert::executeBatch).hasMessageContaining("duplicate key");
            assertThat(rows(select.executeQuery(), "n")).isEmpty();

            statement.execute(
                    "INSERT INTO batched SELECT generate_series(1, 25); CREATE OR REPLACE VIEW of_batched AS SELECT n + 0.5 AS n FROM batched");
            assertThat(rows(select.executeQuery(), "n")).hasSize(25).startsWith("1.5");
            connection.setAutoCommit(false);
            select.setFetchSize(10);
            ResultSet portions = select.executeQuery();
            statement.execute("DELETE FROM batched");
            assertThat(rows(portions, "n")).hasSize(25).endsWith("25.5");
        }
        assertThat(server.client().rows("SELECT count(*) FROM batched")).isEqualTo("[[25]]");
    }

    @Test
    void copyAddsAllRowsOrNamesTheLineAtFault() throws Exception {
        try (Connection connection = connect("")) {
            connection
                    .createStatement()
                    .execute("CREATE TABLE copied (id int PRIMARY KEY, note text NOT NULL, n int DEFAULT 7)");
            CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
            String many = IntStream.range(0, 20_000).mapToObj(id -> id + ",x\n").collect(Collectors.joining());
            Map.of(
                            "z,y",
                            "line 20001: column \"id\"",
                            "5,y",
                            "line 20001: duplicate key",
                            "-1,",
                            "line 20001: null value",
                            "-1",
                            "missing data")
                    .forEach((last, failure) -> assertThatThrownBy(() ->
                                    copy.copyIn("COPY copied (id, note) FROM STDIN CSV", new StringReader(many + last)))
                            .hasMessageContaining(failure));

            assertThat(copy.copyIn("COPY copied (id, note) FROM STDIN (FORMAT csv)", new StringReader(many)))
                    .isEqualTo(20_000);
            StringWriter out = new StringWriter();
            copy.copyOut("COPY (SELECT count(*), max(n) FROM copied) TO STDOUT (FORMAT csv, HEADER)", out);
            assertThat(out).hasToString("count,max\n20000,7\n");
        }
    }

    @Test
    void aQueryIsCanceledAndAnIdleTransactionEnded() throws Exception {
        try (Connection connection = connect("");
                Statement statement = connection.createStatement()) {
            String endless =
                    "SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b WHERE a + b = 0";
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute(endless)).hasMessageContaining("due to user request");
            statement.setQueryTimeout(0);
            assertThatThrownBy(() -> statement.execute("SET statement_timeout = '100ms'; " + endless))
                    .hasMessageContaining("more than 0.1 seconds");

            statement.execute("SET idle_in_transaction_session_timeout = 200; BEGIN");
            await().pollDelay(Duration.ofSeconds(1))
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> !connection.isValid(5));
        }
    }

    /** Each run starts well, and then has bytes changed in a valid exchange. */
    @Test
    void noBytesMakeTheServerFailOrHang() throws Exception {
        server.client().sql("CREATE TABLE fuzzed (n int, t text)");
        Random random = new Random(1);
        int answered = 0;
        for (int round = 0; round < 600; round++) {
            ByteArrayOutputStream script = new ByteArrayOutputStream();
            script.writeBytes(message("", "\0\3\0\0user\0me\0\0"));
            int start = round % 10 == 0 ? 0 : script.size();
            List.of(
                            message("P", "s\0SELECT $1::int[], $2 FROM fuzzed LIMIT $3\0\0\1\0\0\3\357"),
                            message("D", "Ss\0"),
                            message(
                                    "B",
                                    "p\0s\0\0\3\0\1\0\0\0\1\0\3\0\0\0\14\0\0\0\0\0\0\0\0\0\0\0\27\377\377\377\377\0\0\0\10\0\0\0\0\0\0\0\1\0\1\0\1"),
                            message("D", "Pp\0"),
                            message("E", "p\0\0\0\0\1"),
                            message("C", "Pp\0"),
                            message("S", ""),
                            message("Q", "BEGIN; COPY fuzzed FROM STDIN CSV\0"),
                            message("d", "1,\"a\"\n"),
                            message("c", ""),
                            message("Q", "SET timezone = 'CET'; SELECT 1; ROLLBACK\0"),
                            message("X", ""))
                    .forEach(script::writeBytes);
            byte[] bytes = script.toByteArray();
            for (int changes = round == 1 ? 0 : 1 + random.nextInt(3); changes > 0; changes--) {
                bytes[random.nextInt(start, bytes.length)] =
                        (byte) (random.nextBoolean() ? random.nextInt(4) : random.nextInt());
            }
            String answer = exchange(bytes);
            assertThat(answer).as("round %s", round).doesNotContain(round == 1 ? "SERROR" : "CXX000");
            answered += answer.contains("ROLLBACK") ? 1 : 0;
        }
        assertThat(answered).isGreaterThan(100);
        assertThat(server.log()).doesNotContain("Cannot answer a client");
    }

    private static byte[] message(String type, String body) {
        return ByteBuffer.allocate(type.length() + Integer.BYTES + body.length())
                .put(type.getBytes(StandardCharsets.ISO_8859_1))
                .putInt(Integer.BYTES + body.length())
                .put(body.getBytes(StandardCharsets.ISO_8859_1))
                .array();
    }

    /** All that the server says until it closes, or until it waits for bytes that a changed length has promised. */
    private String exchange(byte[] bytes) throws IOException {
        ByteArrayOutputStream answer = new ByteArrayOutputStream();
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.pgPort())) {
            socket.setSoTimeout(60);
            socket.getOutputStream().write(bytes);
            socket.getInputStream().transferTo(answer);
        } catch (SocketTimeoutException | SocketException e) {
            // What has come so far counts.
        }
        return answer.toString(StandardCharsets.ISO_8859_1);
    }
}
