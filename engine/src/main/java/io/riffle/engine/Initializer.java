package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.syntax.Statement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Runs a file of statements in a way that is safe to repeat. A definition that stands as written, or did until it was altered, is skipped, and so are changes to tables
 * that this very run did not create, so that of instances that start together only one makes them.
 */
final class Initializer {

    private final Statements statements;
    private final Catalog catalog;
    private final Session session;
    private final Map<String, List<SqlStatement>> history = new HashMap<>();

    /** The topics of the own tables that this run has created. */
    private final Set<String> created = new HashSet<>();

    /** The names whose CREATE was skipped. */
    private final Set<String> found = new HashSet<>();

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
        boolean stands = stands(statement);
        statement.created().filter(name -> stands).ifPresent(found::add);
        try {
            if (stands || wasRun(statement)) {
                return;
            }
            if (statement.createdKind().isPresent() && session.status() == Session.Status.IDLE) {
                catalog.refresh();
                statements.define(statement, true);
            } else {
                session.execute(new Prepared(written, List.of()), List.of());
            }
            statement
                    .created()
                    .filter(name -> isNew)
                    .flatMap(catalog::find)
                    .map(entry -> entry.relation().table())
                    .ifPresent(table -> created.add(table.topic()));
        } catch (SqlException e) {
            boolean isTaken = e.state() == SqlState.DUPLICATE_OBJECT
                    || (Set.of(SqlState.DUPLICATE_TABLE, SqlState.DUPLICATE_FUNCTION, SqlState.DUPLICATE_SCHEMA)
                                    .contains(e.state())
                            && statement.created().flatMap(catalog::find).isPresent());
            if (!isTaken) {
                throw e;
            }
            if (e.state() != SqlState.DUPLICATE_SCHEMA && !stands(statement)) {
                boolean canReplace = statement
                        .createdKind()
                        .filter(
                                Set.of(
                                        Statement.ObjectKind.TABLE,
                                        Statement.ObjectKind.VIEW,
                                        Statement.ObjectKind.FUNCTION)::contains)
                        .isPresent();
                throw e.within("the definition differs from the one that stands, and "
                        + (canReplace ? "does not say OR REPLACE" : "only ALTER or DROP changes that"));
            }
        }
    }

    /** Whether it changes the rows of a table that was there before, or names something that has been renamed since. */
    private boolean wasRun(SqlStatement statement) {
        Optional<String> subject = statement.createdKind().isPresent()
                ? Optional.empty()
                : statement.mentions().stream().findFirst();
        if (subject.filter(name -> found.contains(name)
                        && (statement.writes() || catalog.find(name).isEmpty()))
                .isPresent()) {
            return true;
        }
        return statement.writes()
                && statements.compile(statement) instanceof Command.Write write
                && !created.contains(requireNonNull(write.table().table()).topic());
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
        boolean stoodOnce = catalog.standing().stream()
                .flatMap(entry -> history.computeIfAbsent(entry.formerly(), SqlStatement::parse).stream())
                .anyMatch(statement::definesSameAs);
        return poolStands
                || indexStands
                || stoodOnce
                || statement
                        .created()
                        .or(statement::alteredTable)
                        .flatMap(catalog::find)
                        .filter(entry -> Engine.standsAsWritten(entry, statement))
                        .isPresent();
    }
}
