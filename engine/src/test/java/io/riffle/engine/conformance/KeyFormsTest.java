package io.riffle.engine.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.engine.TestEngine;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A key whose equal values differ in form is kept as it was written, and is found and is unique by its value. */
class KeyFormsTest {
    private final TestEngine engine = Examples.engine(1);

    @BeforeEach
    void fill() {
        engine.execute("CREATE TABLE rates (note text, price numeric, term interval, PRIMARY KEY (term, price))");
        engine.execute("INSERT INTO rates VALUES ('a', 1.50, '1 month'), ('b', 2.0, '36 hours')");
    }

    private List<List<String>> rows(String query) {
        return Answer.of(engine.execute(query)).sorted().rows();
    }

    @Test
    void aPrimaryKeyKeepsItsFormAndRefusesAnEqualOne() {
        assertThatThrownBy(() -> engine.execute("INSERT INTO rates VALUES ('c', 1.5, '30 days')"))
                .hasMessageContaining("duplicate key");

        assertThat(rows("SELECT * FROM rates")).hasToString("[[a, 1.50, 1 mon], [b, 2.0, 36:00:00]]");
    }

    @Test
    void aPrimaryKeyCanChangeToAnEqualOne() {
        engine.execute("CREATE MATERIALIZED VIEW ends AS SELECT price, date '2024-01-31' + term FROM rates");

        engine.execute("UPDATE rates SET term = '720 hours', price = 1.500 WHERE term = '30 days' AND price = 1.5");
        engine.execute("DELETE FROM rates WHERE term = '1 day 12 hours'");

        assertThat(rows("SELECT * FROM rates")).hasToString("[[a, 1.500, 720:00:00]]");
        assertThat(rows("SELECT * FROM ends")).hasToString("[[1.500, 2024-03-01 00:00:00]]");
    }

    @Test
    void aViewIsArrangedByItsKeyAndLooksUpAnEqualValue() {
        engine.execute("CREATE MATERIALIZED VIEW terms AS SELECT count(*), term FROM rates GROUP BY term");
        String query = "SELECT * FROM terms WHERE term = '30 days'";

        assertThat(engine.find("terms").orElseThrow().plan().view().keyNames()).containsExactly("term");
        assertThat(rows("EXPLAIN " + query).toString()).contains("Lookup terms (count, term) key=('30 days')");
        assertThat(rows(query)).hasToString("[[1, 1 mon]]");
    }
}
