package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Frontiers;
import io.riffle.core.plan.Growth;
import io.riffle.core.plan.Home;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Labels;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.TimeCondition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Collects the nodes of a plan. A node that equals an earlier one is that one, so equal sub-plans are computed once. */
final class PlanBuilder {
    private static final Set<String> NEVER_FAILING = Set.of(
            Forms.AND,
            Forms.OR,
            Forms.NOT,
            Forms.IS_NULL,
            Forms.IS_TRUE,
            Forms.IN,
            Forms.CASE,
            Forms.COALESCE,
            Forms.CANONICAL);

    private final List<Node> nodes = new ArrayList<>();
    private final Map<Node, Integer> places = new HashMap<>();
    /** The types of the columns that each projection and filter takes. */
    private final Map<Integer, List<Type>> inputTypes = new HashMap<>();

    private final Columns columns;
    private final List<Integer> slots;
    private final List<Imported> imports = new ArrayList<>();

    PlanBuilder(Columns columns, List<Integer> slots) {
        this.columns = columns;
        this.slots = slots;
    }

    int buckets() {
        return slots.size();
    }

    List<Integer> slots() {
        return slots;
    }

    /** That rows lie where a home puts some columns, if this plan can make use of it. */
    Optional<Spread> spread(Home home, List<Ref> placedBy) {
        if (home.slots().equals(slots.subList(0, 1))) {
            return Optional.of(Spread.SINGLE);
        }
        return placedBy.isEmpty()
                ? Optional.empty()
                : Optional.of(new Spread(home.equals(Home.of(slots)) ? Spread.OWN : home, placedBy));
    }

    /** The place of an import, by which nodes name it. */
    int place(Imported imported) {
        if (!imports.contains(imported)) {
            imports.add(imported);
        }
        return imports.indexOf(imported);
    }

    Columns columns() {
        return columns;
    }

    int add(Node node) {
        return places.computeIfAbsent(node, added -> {
            nodes.add(added);
            return nodes.size() - 1;
        });
    }

    private int add(Node node, @Nullable List<Type> types) {
        int id = add(node);
        inputTypes.compute(id, (same, known) -> known == null ? types : known);
        return id;
    }

    private static List<Type> types(Flow rows) {
        return rows.columns().stream().map(Ref::type).toList();
    }

    Node node(int id) {
        return nodes.get(id);
    }

    /** A node that is there, on other inputs. */
    int addOver(int id, List<Integer> inputs) {
        return add(NodeInputs.replace(nodes.get(id), inputs), inputTypes.get(id));
    }

    /** Of the nodes so far. */
    Frontiers frontiers() {
        return new Frontiers(nodes, imports);
    }

    Growth growth() {
        return new Growth(nodes, imports);
    }

    List<String> namesOf(int node) {
        return new Labels(nodes, imports).of(node);
    }

    Imported imported(int place) {
        return imports.get(place);
    }

    int expand(Flow input, Rel.Expand expand) {
        if (expand.calls().stream().anyMatch(TimeCondition::readsTime)) {
            throw TimeCondition.refuse("a function that gives rows cannot take it");
        }
        return add(
                new Node.Expand(
                        input.node(),
                        expand.kept().stream().map(input::place).toList(),
                        expand.calls().stream().map(input::locate).toList(),
                        expand.keepsEmpty()),
                types(input));
    }

    Flow keep(Flow input, List<Ref> kept) {
        return project(input, kept, kept);
    }

    Flow project(Flow input, List<Ref> outputs, List<? extends Expr> values) {
        if (values.stream().anyMatch(TimeCondition::readsTime)) {
            Flags flags = new Flags(this, input);
            List<Expr> timeless = values.stream().map(flags::replace).toList();
            return project(flags.rows(), outputs, timeless);
        }
        List<Expr> located = values.stream().map(input::locate).toList();
        int source = input.node();
        int width = input.columns().size();
        List<Type> types = types(input);
        if (nodes.get(source) instanceof Node.Project below
                && below.columns().stream().allMatch(Ref.class::isInstance)) {
            located = located.stream()
                    .map(value -> value.substitute(ref -> below.columns().get(ref.column())))
                    .toList();
            types = inputTypes.get(source);
            source = below.input();
            width = -1;
        }
        List<Expr> all = located;
        boolean identity = all.size() == width
                && IntStream.range(0, width)
                        .allMatch(place -> all.get(place) instanceof Ref ref && ref.column() == place);
        List<Spread> spreads = input.spreads().stream()
                .flatMap(spread -> rename(spread.columns(), outputs, values, PlanBuilder::sameHash)
                        .map(renamed -> new Spread(spread.home(), renamed))
                        .stream())
                .toList();
        Optional<List<Ref>> key = input.key().flatMap(known -> rename(known, outputs, values, value -> value));
        return new Flow(
                identity ? source : add(new Node.Project(source, all), types),
                outputs,
                spreads,
                key,
                input.insertOnly());
    }

    /** What columns are called after a projection, if it passes them all on. */
    private static Optional<List<Ref>> rename(
            List<Ref> before, List<Ref> outputs, List<? extends Expr> values, UnaryOperator<Expr> unwrap) {
        List<Ref> after = new ArrayList<>();
        for (Ref column : before) {
            IntStream.range(0, values.size())
                    .filter(place ->
                            unwrap.apply(values.get(place)) instanceof Ref ref && ref.column() == column.column())
                    .findFirst()
                    .ifPresent(place -> after.add(outputs.get(place)));
        }
        return after.size() == before.size() ? Optional.of(after) : Optional.empty();
    }

    /** Looks through the calls that change neither a value's hash nor which values are equal. */
    private static Expr sameHash(Expr value) {
        if (value instanceof Expr.Call call
                && call.type().precision() == Type.ANY
                && isExact(call.type())
                && (call.function().equals(Forms.CAST) || call.function().equals(Forms.CANONICAL))) {
            Expr argument = call.arguments().get(0);
            return isExact(argument.type())
                            && argument.type().kind().widensTo(call.type().kind())
                    ? sameHash(argument)
                    : value;
        }
        return value;
    }

    private static boolean isExact(Type type) {
        return type.kind().isInteger() || type.kind() == Kind.NUMERIC;
    }

    /** Conditions on the time come last, since those store rows: first the ones that rows leave by, and last any that need flags. */
    Flow filter(Flow input, List<Expr> conditions) {
        List<Expr> plain = new ArrayList<>();
        List<TimeCondition> timed = new ArrayList<>();
        List<Expr> mixed = new ArrayList<>();
        conditions.forEach(condition -> {
            if (TimeCondition.isOne(condition)) {
                timed.addAll(TimeCondition.of(condition));
            } else {
                (TimeCondition.readsTime(condition) ? mixed : plain).add(condition);
            }
        });
        timed.forEach(condition -> plain.add(Expr.test(Forms.NOT, Expr.test(Forms.IS_NULL, condition.value()))));
        timed.sort(Comparator.comparing(condition -> condition.effect() == Node.Timer.Effect.ENTER));
        Flow rows = plain.isEmpty()
                ? input
                : input.at(add(new Node.Filter(input.node(), input.locate(Expr.and(plain))), types(input)));
        for (TimeCondition condition : timed) {
            rows = keep(timer(rows, condition, condition.effect()), input.columns());
        }
        if (mixed.isEmpty()) {
            return rows;
        }
        Flags flags = new Flags(this, rows);
        List<Expr> timeless = mixed.stream().map(flags::replace).toList();
        return keep(filter(flags.rows(), timeless), input.columns());
    }

    /** A flag is the last column. */
    Flow timer(Flow input, TimeCondition condition, Node.Timer.Effect effect) {
        Ref first = condition.value() instanceof Ref ref
                ? ref
                : columns.fresh(condition.value().type());
        List<Ref> others = input.columns().stream()
                .filter(column -> column.column() != first.column())
                .toList();
        Flow rows = project(
                input, Columns.concat(List.of(first), others), Columns.concat(List.of(condition.value()), others));
        int node = add(new Node.Timer(rows.node(), condition.bound(), condition.inclusive(), effect));
        return new Flow(
                node,
                effect == Node.Timer.Effect.FLAG
                        ? Columns.concat(rows.columns(), List.of(columns.fresh(Type.BOOLEAN)))
                        : rows.columns(),
                rows.spreads(),
                rows.key(),
                rows.insertOnly() && effect == Node.Timer.Effect.ENTER);
    }

    /** The inputs' columns match these by place. */
    Flow union(List<Ref> outputs, List<Flow> inputs) {
        List<List<Spread>> renamed = inputs.stream()
                .map(input -> input.spreads().stream()
                        .map(spread -> new Spread(
                                spread.home(),
                                spread.columns().stream()
                                        .map(column -> outputs.get(input.place(column)))
                                        .toList()))
                        .toList())
                .toList();
        List<Spread> common = renamed.get(0).stream()
                .filter(spread -> renamed.stream().allMatch(spreads -> spreads.contains(spread)))
                .toList();
        int node = add(new Node.Union(inputs.stream().map(Flow::node).toList()));
        return new Flow(node, outputs, common, Optional.empty(), inputs.stream().allMatch(Flow::insertOnly));
    }

    /** The rows less some of them, which must lie in the same buckets, so that no bucket ever holds a negative row. */
    Flow without(Flow all, Flow some) {
        int negated = add(new Node.Negate(keep(some, all.columns()).node()));
        return new Flow(
                add(new Node.Union(List.of(all.node(), negated))), all.columns(), all.spreads(), all.key(), false);
    }

    /** Brings rows that agree on the key into one bucket, unless they are there. */
    Flow gather(Flow input, List<Ref> key, Node.Routing routing) {
        return input.gathers(key) ? input : exchange(input, key, routing);
    }

    Flow exchange(Flow input, List<Ref> key, Node.Routing routing) {
        return exchange(input, key, routing, Home.of(slots));
    }

    Flow exchange(Flow input, List<Ref> key, Node.Routing routing, Home home) {
        if (buckets() == 1) {
            return input;
        }
        boolean toAll = home.slots().equals(slots);
        int node = add(new Node.Exchange(
                input.node(),
                routing,
                key.stream().map(input::place).toList(),
                toAll ? List.of() : home.slots().stream().map(slots::indexOf).toList()));
        Optional<Spread> spread = toAll ? Optional.of(new Spread(Spread.OWN, key)) : spread(home, key);
        return new Flow(
                node,
                input.columns(),
                spread.filter(any -> routing != Node.Routing.BROADCAST).stream().toList(),
                input.key(),
                input.insertOnly());
    }

    /** The plan of the nodes and imports that a view of some rows needs. Merged projections leave some that it does not. */
    Plan build(Node.View view, Flow rows) {
        PlanBuilder live = new PlanBuilder(columns, slots);
        copy(add(view), live, new HashMap<>());
        List<Plan.Placement> placements = rows.spreads().stream()
                .map(spread -> new Plan.Placement(
                        spread.home().equals(Spread.OWN)
                                ? Home.of(spread.columns().isEmpty() ? slots.subList(0, 1) : slots)
                                : spread.home(),
                        spread.columns().stream().map(rows::place).toList()))
                .distinct()
                .toList();
        return new Plan(Plan.VERSION, buckets(), live.withRows(), slots, List.copyOf(live.imports), placements);
    }

    /** The nodes, of which those that compute something know their input's columns, so as to name a row that fails. */
    private List<Node> withRows() {
        Labels labels = new Labels(nodes, imports);
        List<Node> described = new ArrayList<>(nodes);
        inputTypes.forEach((id, types) -> {
            Node.Unary node = (Node.Unary) nodes.get(id);
            Supplier<List<Field>> row = () -> {
                List<String> names = labels.of(node.input());
                return IntStream.range(0, types.size())
                        .mapToObj(place -> new Field(names.get(place), types.get(place)))
                        .toList();
            };
            if (node instanceof Node.Project project
                    && project.columns().stream().anyMatch(PlanBuilder::computes)) {
                described.set(id, new Node.Project(node.input(), project.columns(), row.get()));
            } else if (node instanceof Node.Filter filter && computes(filter.condition())) {
                described.set(id, new Node.Filter(node.input(), filter.condition(), row.get()));
            } else if (node instanceof Node.Expand expand) {
                described.set(
                        id,
                        new Node.Expand(node.input(), expand.kept(), expand.calls(), expand.keepsEmpty(), row.get()));
            }
        });
        return List.copyOf(described);
    }

    private static boolean computes(Expr expr) {
        return expr instanceof Expr.Call call
                && (!(Forms.COMPARISONS.contains(call.function()) || NEVER_FAILING.contains(call.function()))
                        || call.arguments().stream().anyMatch(PlanBuilder::computes));
    }

    private int copy(int id, PlanBuilder target, Map<Integer, Integer> copied) {
        Integer known = copied.get(id);
        if (known != null) {
            return known;
        }
        Node node = nodes.get(id);
        if (node instanceof Node.Import rows) {
            node = new Node.Import(target.place(imports.get(rows.from())), rows.columns(), rows.probed(), rows.key());
        } else if (node instanceof Node.Lookup rows) {
            node = rows.reading(target.place(imports.get(rows.from())), rows.columns(), rows.limit());
        }
        int place = target.add(
                NodeInputs.replace(
                        node,
                        node.inputs().stream()
                                .map(input -> copy(input, target, copied))
                                .toList()),
                inputTypes.get(id));
        copied.put(id, place);
        return place;
    }
}
