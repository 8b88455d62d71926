package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.sql.SqlStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What has come of a text's statements.
 *
 * @param results of those that took effect
 * @param failed the statement at fault, if there is a failure and the text has several
 */
public record Outcome(
        List<Result> results,
        @Nullable SqlException failure,
        @Nullable SqlStatement failed) {
    /** Runs statements in turn, up to the first that fails. */
    static Outcome of(
            List<Prepared> all,
            Session session,
            List<@Nullable String> values,
            Function<Supplier<Result>, Result> cancelably) {
        List<Result> results = new ArrayList<>();
        int settled = 0;
        for (Prepared statement : all) {
            try {
                Supplier<Result> run = () -> session.execute(statement, values);
                results.add(statement.statement().isQuery() ? cancelably.apply(run) : run.get());
            } catch (SqlException e) {
                SqlException failure = results.isEmpty()
                        ? e
                        : e.within("statement " + (results.size() + 1) + " failed, and those before "
                                + (settled == results.size() ? "it" : "its transaction") + " took effect");
                return new Outcome(first(settled, results), failure, all.size() > 1 ? statement.statement() : null);
            }
            settled = session.status() == Session.Status.IDLE ? results.size() : settled;
        }
        return session.status() == Session.Status.IDLE
                ? new Outcome(results, null, null)
                : new Outcome(
                        first(settled, results),
                        SqlState.INVALID_TRANSACTION_STATE.error(
                                "the transaction has no COMMIT, and was rolled back; it must end in the request that begins it"),
                        null);
    }

    private static List<Result> first(int count, List<Result> results) {
        results.subList(count, results.size()).forEach(Result::release);
        return results.subList(0, count);
    }

    public List<Result> orThrow() {
        if (failure != null) {
            results.forEach(Result::release);
            throw failure;
        }
        return results;
    }
}
