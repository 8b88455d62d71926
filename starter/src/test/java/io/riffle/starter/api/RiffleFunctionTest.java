package io.riffle.starter.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;

class RiffleFunctionTest {
    static class Masks {
        @RiffleFunction
        public String maskEmail(String address) {
            return address.charAt(0) + "***" + address.substring(address.indexOf('@'));
        }

        @RiffleFunction("later")
        public LocalDate plusDays(LocalDate day, long days) {
            return day.plusDays(days);
        }
    }

    static class Counter {
        private long calls;

        @RiffleFunction
        public long ticket(int ignored) {
            return ++calls;
        }
    }

    static class Clash {
        @RiffleFunction
        public String upper(String text) {
            return text;
        }
    }

    record Text(String s) {}

    @Test
    void aViewCallsItForRowsThatComeAndGo() {
        RiffleTester tester = new RiffleTester(List.of(new Masks()), "users")
                .execute("""
                        CREATE TABLE users (id int PRIMARY KEY, email text) WITH (topic = 'users');
                        CREATE MATERIALIZED VIEW masked AS SELECT DISTINCT mask_email(email) AS s FROM users""")
                .send("users", "1", "{\"email\": \"ann@a.org\"}")
                .send("users", "2", "{\"email\": \"bob@b.org\"}")
                .send("users", "3", "{\"email\": \"nobody\"}")
                .send("users", "4", "{}");

        assertThat(tester.errorCount("SELECT s FROM masked")).isEqualTo(1);
        assertThatThrownBy(() -> tester.query(Text.class, "SELECT mask_email(email) AS s FROM users"))
                .hasMessageContaining("function mask_email threw java.lang.StringIndexOutOfBoundsException");

        tester.send("users", "2", null).send("users", "3", null);

        assertThat(tester.errorCount("SELECT s FROM masked")).isZero();

        assertThat(tester.query(Text.class, "SELECT coalesce(s, 'none') AS s FROM masked ORDER BY 1"))
                .containsExactly(new Text("a***@a.org"), new Text("none"));
        assertThat(tester.query(Text.class, "SELECT later('2024-02-28', 2)::text AS s"))
                .containsExactly(new Text("2024-03-01"));
    }

    @Test
    void oneThatIsNotDeterministicShowsAsAnError() {
        RiffleTester tester = new RiffleTester(List.of(new Counter()))
                .execute(
                        "CREATE TABLE t (n int); CREATE MATERIALIZED VIEW v AS SELECT ticket(n)::text AS s FROM t; INSERT INTO t VALUES (1)")
                .execute("DELETE FROM t");

        assertThat(tester.errorCount("SELECT s FROM v")).isEqualTo(1);
        assertThat(tester.query(Text.class, "SELECT s FROM v")).containsExactly(new Text("1"));
    }

    @Test
    void aNameThatIsBuiltInIsRefused() {
        assertThatThrownBy(() -> new RiffleTester(List.of(new Clash()))).hasMessageContaining("\"upper\" is built in");
    }
}
