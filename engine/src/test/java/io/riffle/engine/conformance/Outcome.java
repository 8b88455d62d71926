package io.riffle.engine.conformance;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.TestEngine;
import java.sql.SQLException;
import java.util.stream.Collectors;

/**
 * What a SELECT of one expression comes to.
 *
 * @param text its values, each in angle brackets or the word NULL, or else the message of its failure
 */
record Outcome(Ending ending, String text) {
    enum Ending {
        ANSWERED,
        FAILED,
        /** Failed as something that is not supported. */
        REFUSED
    }

    static Outcome of(TestEngine engine, String expression) {
        try {
            return of(Answer.of(engine.execute("SELECT " + expression)));
        } catch (SqlException e) {
            return new Outcome(
                    e.state() == SqlState.FEATURE_NOT_SUPPORTED ? Ending.REFUSED : Ending.FAILED, e.getMessage());
        }
    }

    static Outcome of(Postgres postgres, String expression) {
        try {
            return of(postgres.query("SELECT " + expression));
        } catch (SQLException e) {
            return new Outcome(Ending.FAILED, e.getMessage());
        }
    }

    private static Outcome of(Answer answer) {
        return new Outcome(
                Ending.ANSWERED,
                answer.rows().stream()
                        .map(row -> row.get(0) == null ? "NULL" : "<" + row.get(0) + ">")
                        .collect(Collectors.joining(" ")));
    }

    /** The values, or the word ERROR. */
    String summary() {
        return ending == Ending.ANSWERED ? text : "ERROR";
    }
}
