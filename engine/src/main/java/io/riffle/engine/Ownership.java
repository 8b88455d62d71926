package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.sql.SqlStatement;
import io.riffle.topology.pool.PoolHost;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps applications out of each other's deployment. Two that share a prefix would share a catalog and split each other's
 * tasks. So the first records its name in the catalog, and another joins only if it was given the prefix on purpose.
 */
record Ownership(Catalog catalog, Names names, PoolHost host) {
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
        catalog.new Change().setOwner(application.name()).commit();
        return application.name();
    }

    private boolean hasRunHere() {
        Stream<String> ofPools = catalog.contents().pools().stream()
                .flatMap(pool -> Stream.ofNullable(pool.running()))
                .map(generation -> names.spec(generation, 0).applicationId());
        Stream<String> ofViews = catalog.entries().stream()
                .filter(entry -> entry.relation().plan() != null)
                .map(entry -> names.firstApplication(entry.id()));
        List<String> directories = Stream.concat(ofPools, ofViews).toList();
        return !Collections.disjoint(
                host.localState(), directories.isEmpty() ? List.of(PoolHost.INSTANCE_ID) : directories);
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
