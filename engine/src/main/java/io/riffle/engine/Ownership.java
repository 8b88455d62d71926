package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.sql.SqlStatement;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Keeps applications out of each other's deployment. Two that share a prefix would share a catalog and split each other's
 * buckets. So the first records its name in the catalog, and another joins only if it was given the prefix on purpose.
 */
record Ownership(Catalog catalog, Names names, Path stateDir) {
    /** Records the application as the owner if there is none, or throws if it may not join. */
    void join(Application application, boolean onPurpose) {
        String owner = catalog.exclusively(() -> catalog.owner().orElseGet(() -> claim(application, onPurpose)));
        if (!onPurpose && !owner.equals(application.name())) {
            throw refusal("belongs to " + owner + ", and this is " + application.name());
        }
    }

    /** A deployment that has definitions and names no owner goes only to an application that shows that it made them. */
    private String claim(Application application, boolean onPurpose) {
        if (!onPurpose && !catalog.entries().isEmpty() && !hasRunHere() && !isDefinedBy(application.statements())) {
            throw refusal("does not say whose it is, and neither local state nor the statements at start show it to be "
                    + application.name() + "'s");
        }
        catalog.setOwner(application.name());
        return application.name();
    }

    private boolean hasRunHere() {
        List<String> directories = catalog.entries().stream()
                .filter(entry -> entry.relation().plan() != null)
                .map(entry -> names.applicationId(entry.id()))
                .toList();
        return directories.isEmpty()
                ? Files.exists(stateDir.resolve(Plans.INSTANCE_ID_FILE))
                : directories.stream().map(stateDir::resolve).anyMatch(Files::exists);
    }

    private boolean isDefinedBy(String statements) {
        List<SqlStatement> definitions = SqlStatement.parse(statements).stream()
                .filter(statement -> statement.created().isPresent())
                .toList();
        return !definitions.isEmpty()
                && definitions.stream()
                        .allMatch(statement -> statement
                                .created()
                                .flatMap(catalog::find)
                                .filter(entry -> Engine.standsAsWritten(entry, statement))
                                .isPresent());
    }

    private SqlException refusal(String why) {
        return SqlState.OBJECT_IN_USE.error(
                "the deployment \"%s\" on this cluster %s. Set riffle.prefix to another name for a deployment of this"
                        + " application's own, or to %s to join that one",
                names.prefix(), why, names.prefix());
    }
}
