package io.riffle.sql;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.bind.Parameters;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Monitor;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.TopicFacts;
import io.riffle.sql.syntax.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Tables of Riffle's own that have sizes and no rows, and whatever else is defined on them. */
final class TestSchema implements Schema {
    private final Map<String, Relation> relations = new TreeMap<>();
    private final Map<String, Long> sizes = new HashMap<>();
    private int ids;

    TestSchema table(long rows, String definition) {
        String sql = "CREATE TABLE " + definition + " WITH (partitions = 4)";
        Table table = ((Command.CreateTable) compile(sql)).table();
        add(Relation.ofTable(newId(), sql, table, SqlStatement.planOfTable(table, this)));
        sizes.put(table.name(), rows);
        return this;
    }

    TestSchema function(String definition) {
        return add(((Command.CreateFunction) compile("CREATE FUNCTION " + definition)).function());
    }

    private TestSchema add(Relation relation) {
        relations.put(relation.name(), relation);
        return this;
    }

    Command compile(String sql) {
        return SqlStatement.parse(sql).get(0).compile(this, Parameters.NONE, Optional.empty());
    }

    /** The operators of a query as a view, the last first. */
    List<String> plan(String query) {
        return ((Command.Explain) compile("EXPLAIN " + query))
                .lines().stream()
                        .filter(line -> !line.startsWith("As a SELECT"))
                        .map(line -> line.strip().replaceFirst(" \\[\\d+]$", ""))
                        .toList();
    }

    @Override
    public Optional<Relation> find(String name) {
        return Optional.ofNullable(relations.get(name));
    }

    @Override
    public List<String> names(Statement.ObjectKind kind) {
        return relations.values().stream()
                .filter(relation -> relation.kind() == kind)
                .map(Relation::name)
                .toList();
    }

    @Override
    public HostFunctions hostFunctions() {
        return HostFunctions.NONE;
    }

    @Override
    public String poolOf(Relation relation) {
        return MAIN_POOL;
    }

    @Override
    public List<Relation> indexesOf(Relation relation) {
        return List.of();
    }

    @Override
    public boolean isReady(Relation index) {
        return true;
    }

    @Override
    public long sizeOf(Relation relation) {
        return sizes.getOrDefault(relation.name(), 0L);
    }

    @Override
    public List<Integer> slotsToKeep(String name) {
        return List.of();
    }

    @Override
    public boolean isTaken(String name) {
        return relations.containsKey(name);
    }

    @Override
    public String newId() {
        return "id" + ids++;
    }

    @Override
    public Optional<Integer> partitionsOf(String topic) {
        return Optional.empty();
    }

    @Override
    public TopicFacts topics() {
        throw new UnsupportedOperationException("no table lies over a topic");
    }

    @Override
    public Caller caller() {
        return Caller.OWNER;
    }

    @Override
    public Map<String, String> commentsOn(Relation relation) {
        return Map.of();
    }

    @Override
    public List<Batch> rowsOf(Plan plan, HostFunctions functions) {
        throw new UnsupportedOperationException("nothing runs here");
    }

    @Override
    public Monitor monitor() {
        throw new UnsupportedOperationException("nothing runs");
    }
}
