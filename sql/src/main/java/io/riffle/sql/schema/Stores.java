package io.riffle.sql.schema;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.syntax.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The stored relations that one statement reads from their arrangements, with their indexes. */
public final class Stores {
    private final Schema schema;
    private final boolean isOneRun;
    private final Map<String, Stored> byId = new HashMap<>();
    private final List<Relation> made = new ArrayList<>();
    private String pool = Schema.MAIN_POOL;
    private String written = "";

    public Stores(Schema schema, boolean isOneRun) {
        this.schema = schema;
        this.isOneRun = isOneRun;
    }

    public Schema schema() {
        return schema;
    }

    /** Sets the pool of the view that is being planned. It imports only what runs there. */
    public void runIn(String name) {
        pool = name;
    }

    /** Sets the table that the statement changes. Its latest writes are laid over its own arrangement, and over no index. */
    public void writes(Relation table) {
        written = table.id();
    }

    /** A join that reads in place would see neither the latest writes nor the limits of a caller. */
    public boolean mayProbe(Stored relation) {
        return !isWritten(relation)
                && schema.caller()
                        .access()
                        .conditionsOn(relation.relation().name())
                        .isEmpty();
    }

    private boolean isWritten(Stored relation) {
        return relation.relation().id().equals(written);
    }

    /** Nothing if the statement must compute the relation's rows itself. */
    public Optional<Stored> open(Relation relation) {
        return relation.plan() != null && (isOneRun || schema.poolOf(relation).equals(pool))
                ? Optional.of(byId.computeIfAbsent(relation.id(), id -> new Stored(relation)))
                : Optional.empty();
    }

    /** The relation whose {@link Stored#table} that is. */
    public Stored of(Table table) {
        return requireNonNull(byId.get(table.topic()));
    }

    /** A relation's own arrangement, and then the indexes that the statement may use. */
    public List<Stored> arrangementsOf(Stored relation) {
        Stream<Relation> indexes = Stream.concat(schema.indexesOf(relation.relation()).stream(), made.stream())
                .filter(index -> requireNonNull(index.plan())
                        .isImporterOf(relation.relation().id()))
                .filter(index -> !isWritten(relation) && (!isOneRun || schema.isReady(index)));
        return Stream.concat(Stream.of(relation), indexes.map(Stored::new)).toList();
    }

    /** Adds an index that a join needs. */
    public Stored make(Plan plan) {
        String name = indexName(
                plan,
                "auto",
                taken -> schema.isTaken(taken)
                        || made.stream().anyMatch(each -> each.name().equals(taken)));
        made.add(new Relation(schema.newId(), Statement.ObjectKind.INDEX, name, "", null, plan, Map.of()));
        return new Stored(made.get(made.size() - 1));
    }

    /** Those of the added indexes that a plan imports. */
    public List<Relation> madeFor(Plan plan) {
        return made.stream().filter(index -> plan.isImporterOf(index.id())).toList();
    }

    /** A free name of the form that PostgreSQL gives an index. */
    public static String indexName(Plan index, String suffix, Predicate<String> isTaken) {
        String stem = index.imports().get(0).relation() + "_"
                + String.join(
                        "_",
                        index.view().stored().subList(0, index.view().keyWidth()).stream()
                                .map(Field::name)
                                .toList())
                + "_" + suffix;
        return IntStream.iterate(0, number -> number + 1)
                .mapToObj(number -> number == 0 ? stem : stem + number)
                .filter(isTaken.negate())
                .findFirst()
                .orElseThrow();
    }
}
