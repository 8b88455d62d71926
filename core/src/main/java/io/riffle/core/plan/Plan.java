package io.riffle.core.plan;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Operators in an order in which each comes after its inputs. The last is the view.
 *
 * @param slots one for each bucket, in ascending order. Buckets of equal slots lie in one task, where one can read the other's
 *     arrangements. So a plan has all slots of those that it imports
 * @param placements what is known of where the view's rows lie
 */
public record Plan(
        int version,
        int buckets,
        List<Node> nodes,
        List<Integer> slots,
        List<Imported> imports,
        List<Placement> placements) {
    public static final int VERSION = 2;

    private static final int OFFSETS = 1024;

    /** Rows lie where a home puts some of their stored columns. */
    public record Placement(Home home, List<Integer> columns) {}

    /** A plan of version 1 has only its first three components. */
    public Plan {
        PlanJson.checkVersion(Plan.class, version, VERSION);
        nodes = version == 1 ? FirstPlans.migrate(nodes) : nodes;
        slots = slots != null
                ? slots
                : slotsOf(sources(nodes).stream().map(Node.Source::table).toList(), buckets);
        imports = Objects.requireNonNullElse(imports, List.of());
        placements = Objects.requireNonNullElse(placements, List.of());
    }

    public Plan(int version, int buckets, List<Node> nodes) {
        this(
                version,
                buckets,
                nodes,
                slotsOf(sources(nodes).stream().map(Node.Source::table).toList(), buckets),
                List.of(),
                List.of());
    }

    /** The slots of a plan that imports nothing. Plans of one user's topic get the same, so that one instance fetches each partition. */
    public static List<Integer> slotsOf(Collection<Table> tables, int buckets) {
        int offset = tables.stream()
                .filter(table -> table.envelope() != Table.Envelope.BATCHES)
                .min(Comparator.comparing(Table::topic))
                .map(table -> Math.floorMod(table.topic().hashCode(), OFFSETS) * table.partitions())
                .orElse(0);
        return IntStream.range(offset, offset + buckets).boxed().toList();
    }

    public Plan withImports(List<Imported> changed) {
        return new Plan(version, buckets, nodes, slots, changed, placements);
    }

    public Plan withPlacements(List<Placement> changed) {
        return new Plan(version, buckets, nodes, slots, imports, changed);
    }

    /** With another timing for the table that has a name. Its state stays right. */
    public Plan withTiming(String table, Timing timing) {
        return withTables(read ->
                read.name().equals(table) ? read.withTiming(read.timing().with(timing)) : read);
    }

    Plan withTables(UnaryOperator<Table> replacement) {
        UnaryOperator<Node.Source> change =
                source -> new Node.Source(replacement.apply(source.table()), source.columns(), source.spoils());
        List<Node> changed = nodes.stream()
                .map(node -> node instanceof Node.Source source
                        ? change.apply(source)
                        : node instanceof Node.Store store
                                ? new Node.Store(store.input(), change.apply(store.source()))
                                : node instanceof Node.Resolve resolve
                                        ? new Node.Resolve(resolve.input(), change.apply(resolve.source()))
                                        : node)
                .toList();
        return new Plan(version, buckets, changed, slots, imports, placements);
    }

    /** A one-off query's plan with each of its expressions replaced. */
    public Plan map(UnaryOperator<Expr> change) {
        List<Node> changed = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            if (node instanceof Node.Project project) {
                changed.add(new Node.Project(
                        project.input(), project.columns().stream().map(change).toList(), project.row()));
            } else if (node instanceof Node.Filter filter) {
                changed.add(new Node.Filter(filter.input(), change.apply(filter.condition()), filter.row()));
            } else if (node instanceof Node.Expand expand) {
                changed.add(new Node.Expand(
                        expand.input(),
                        expand.kept(),
                        expand.calls().stream().map(change).toList(),
                        expand.keepsEmpty()));
            } else if (node instanceof Node.Enrich join) {
                changed.add(new Node.Enrich(
                        join.left(),
                        join.right(),
                        join.keyWidth(),
                        join.order(),
                        change.apply(join.condition()),
                        join.values().stream().map(change).toList(),
                        join.outer()));
            } else if (node instanceof Node.Join join) {
                // One epoch forgets nothing.
                changed.add(new Node.Join(join.left(), join.right(), join.keyWidth(), join.order(), List.of()));
            } else {
                changed.add(node instanceof Node.Lookup lookup ? lookup.map(change) : node);
            }
        }
        return new Plan(version, buckets, changed, slots, imports, placements);
    }

    /** Whether another plan has the same operators on the same relations, whatever they call the columns of a row that fails. */
    public boolean computesSameAs(Plan other) {
        return withoutRows().equals(other.withoutRows())
                && imports.stream()
                        .map(Imported::relation)
                        .toList()
                        .equals(other.imports.stream().map(Imported::relation).toList());
    }

    private List<Node> withoutRows() {
        return nodes.stream()
                .map(node -> node instanceof Node.Project project
                        ? new Node.Project(project.input(), project.columns())
                        : node instanceof Node.Filter filter
                                ? new Node.Filter(filter.input(), filter.condition())
                                : node instanceof Node.Expand expand
                                        ? new Node.Expand(
                                                expand.input(), expand.kept(), expand.calls(), expand.keepsEmpty())
                                        : node)
                .toList();
    }

    public boolean isImporterOf(String id) {
        return imports.stream().anyMatch(imported -> imported.id().equals(id));
    }

    /** The names of the tables and views that it imports, themselves or by an index. */
    public Set<String> importedNames() {
        return imports.stream().map(Imported::relation).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Whether the errors of an import are the plan's too. An index has its relation's, and one copy is enough. */
    public boolean takesErrorsOf(int from) {
        String relation = imports.get(from).relation();
        return storedSource().isEmpty()
                && imports.subList(0, from).stream()
                        .noneMatch(other -> other.relation().equals(relation));
    }

    /** For the plan of a keyed table over a user's topic, its source. */
    public Optional<Node.Source> storedSource() {
        return nodes.get(view().input()) instanceof Node.Store store ? Optional.of(store.source()) : Optional.empty();
    }

    /** Whether it was made, and may have stored rows, before the planner, a decoder or a function was corrected. */
    public boolean isOutdated() {
        return version < VERSION;
    }

    /** Whether a function may now give something else for a deleted row than it did when the row came. */
    public boolean mayRetractInVain() {
        return (callsHost() || (isOutdated() && nodes.stream().anyMatch(Plan::callsFunctions)))
                && !IntStream.range(0, nodes.size()).allMatch(new Growth(nodes, imports)::onlyGains);
    }

    /** Whether it calls any of the {@link HostFunctions}. */
    public boolean callsHost() {
        return nodes.stream().flatMap(node -> expressions(node).stream()).anyMatch(HostFunctions::areCalledIn);
    }

    private static List<Expr> expressions(Node node) {
        return node instanceof Node.Project project
                ? project.columns()
                : node instanceof Node.Filter filter
                        ? List.of(filter.condition())
                        : node instanceof Node.Expand expand
                                ? expand.calls()
                                : node instanceof Node.Enrich enrich ? List.of(enrich.condition()) : List.of();
    }

    private static boolean callsFunctions(Node node) {
        return node instanceof Node.Filter
                || node instanceof Node.Expand
                || (node instanceof Node.Project project
                        && project.columns().stream().anyMatch(Expr.Call.class::isInstance));
    }

    public Node.View view() {
        return (Node.View) nodes.get(nodes.size() - 1);
    }

    public List<Node.Source> sources() {
        return sources(nodes);
    }

    private static List<Node.Source> sources(List<Node> nodes) {
        return nodes.stream()
                .filter(Node.Source.class::isInstance)
                .map(Node.Source.class::cast)
                .toList();
    }

    /** The sources whose rows can bear on the view for ever, since no bound on {@code now()} takes them out. */
    public Set<Node.Source> rememberedSources() {
        // Whether a node's rows reach the view, or are mixed with others, before they meet such a bound.
        boolean[] lasts = new boolean[nodes.size()];
        Set<Node.Source> remembered = new HashSet<>();
        for (int id = nodes.size() - 1; id >= 0; id--) {
            Node node = nodes.get(id);
            boolean inputsLast = node instanceof Node.Timer timer
                    ? timer.effect() != Node.Timer.Effect.LEAVE && lasts[id]
                    : lasts[id] || !takesRowsOneByOne(node);
            for (int input : node.inputs()) {
                lasts[input] |= inputsLast;
            }
            if (node instanceof Node.Source source && lasts[id]) {
                remembered.add(source);
            }
        }
        return remembered;
    }

    private static boolean takesRowsOneByOne(Node node) {
        return node instanceof Node.Resolve
                || node instanceof Node.Project
                || node instanceof Node.Filter
                || node instanceof Node.Expand
                || node instanceof Node.Union
                || node instanceof Node.Exchange;
    }

    /** Whether it stays right when the topic of one of its tables gains partitions. */
    public boolean takesMorePartitions(Table table) {
        if (table.placement().partitioner() != Table.Partitioner.UNKNOWN) {
            return false;
        }
        return switch (table.envelope()) {
            // The first release trusted an append table's key to keep to its partition.
            case APPEND -> !isOutdated() || table.placement().key().isEmpty();
            case UPSERT, DEBEZIUM, DIFF -> table.isResolvedAfterExchange();
            case BATCHES, STORED -> false;
        };
    }

    /** Whether the view is certain never to lose a row. */
    public boolean onlyInserts() {
        return new Growth(nodes, imports).onlyGains(nodes.size() - 1);
    }

    /** The tables whose watermarks it follows, itself or through its imports. */
    public SortedSet<String> watermarks() {
        return Stream.concat(
                        sources().stream()
                                .map(Node.Source::table)
                                .filter(Table::hasWatermark)
                                .map(Table::stateName),
                        imports.stream().flatMap(imported -> imported.watermarks().stream()))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Whether an epoch can change something with no new row, since time has passed. */
    public boolean followsTime() {
        return nodes.stream().anyMatch(Node.Timer.class::isInstance)
                || !watermarks().isEmpty();
    }

    /** Some nodes, and all from which they take rows. */
    public List<Node> upstream(IntStream from) {
        BitSet found = new BitSet();
        from.forEach(found::set);
        for (int id = found.length() - 1; id >= 0; id = found.previousSetBit(id - 1)) {
            nodes.get(id).inputs().forEach(found::set);
        }
        return found.stream().mapToObj(nodes::get).toList();
    }

    public List<Node.Enrich> enrichments() {
        return nodes.stream()
                .filter(Node.Enrich.class::isInstance)
                .map(Node.Enrich.class::cast)
                .toList();
    }

    /** For each node, the most exchanges that lie on a path to it, its own included. */
    public int[] depths() {
        int[] depths = new int[nodes.size()];
        for (int id = 0; id < depths.length; id++) {
            Node node = nodes.get(id);
            int deepest = node.inputs().stream()
                    .mapToInt(input -> depths[input])
                    .max()
                    .orElse(0);
            depths[id] = deepest + (node instanceof Node.Exchange ? 1 : 0);
        }
        return depths;
    }
}
