package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Runs a file of statements in a way that is safe to repeat. A definition that stands as written is skipped, and so are changes to tables
 * that this very run did not create, so that of instances that start together only one makes them.
 */
final class Initializer {

    private final Statements statements;
    private final Catalog catalog;
    private final Session session;
    private final Set<String> created = new HashSet<>();

    Initializer(Statements statements, Session session) {
        this.statements = statements;
        this.catalog = statements.catalog();
        this.session = session;
    }

    void run(SqlStatement written) {
        SqlStatement statement = written.qualified(statements.schema().seenBy(Caller.OWNER.with(session.settings())));
        if (statement.copyOptions().isPresent()) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("COPY is supported only through PostgreSQL's protocol");
        }
        boolean isNew = statement.created().flatMap(catalog::find).isEmpty();
        boolean done = stands(statement)
                || (statement.writes()
                        && statements.compile(statement) instanceof Command.Write write
                        && !created.contains(write.table().name()));
        try {
            if (!done) {
                session.execute(new Prepared(written, List.of()), List.of());
                statement.created().filter(name -> isNew).ifPresent(created::add);
            }
        } catch (SqlException e) {
            boolean isTaken = e.state() == SqlState.DUPLICATE_OBJECT
                    || (Set.of(SqlState.DUPLICATE_TABLE, SqlState.DUPLICATE_FUNCTION, SqlState.DUPLICATE_SCHEMA)
                                    .contains(e.state())
                            && statement.created().flatMap(catalog::find).isPresent());
            if (!isTaken) {
                throw e;
            }
            if (e.state() != SqlState.DUPLICATE_SCHEMA && !stands(statement)) {
                throw e.within("the definition differs from the one that stands, and does not say OR REPLACE");
            }
        }
    }

    private boolean stands(SqlStatement statement) {
        boolean poolStands = statement
                .createdPool()
                .flatMap(catalog.contents()::pool)
                .filter(pool -> SqlStatement.parse(pool.sql()).stream().anyMatch(statement::definesSameAs))
                .isPresent();
        boolean indexStands = statement.createsIndex()
                && catalog.standing().stream()
                        .anyMatch(entry -> entry.relation().isIndex() && Engine.standsAsWritten(entry, statement));
        return poolStands
                || indexStands
                || statement
                        .created()
                        .or(statement::alteredTable)
                        .flatMap(catalog::find)
                        .filter(entry -> Engine.standsAsWritten(entry, statement))
                        .isPresent();
    }
}
