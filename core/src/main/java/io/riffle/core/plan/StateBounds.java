package io.riffle.core.plan;

import io.riffle.core.expr.Expr;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which rows of each arrangement of a plan can no longer matter, as its {@link Frontiers} show. */
public final class StateBounds {
    /**
     * A stored row whose value is less than a frontier can go, unless it is among the last few such rows of its key.
     *
     * @param spared how many those are
     */
    public record Expiry(Expr value, Expr frontier, int keyWidth, long spared) {
        Expiry(Expr value, Expr frontier) {
            this(value, frontier, 0, 0);
        }
    }

    /**
     * What bounds one arrangement.
     *
     * @param role the operator's name for it
     * @param expiries of which any will do
     */
    public record Bound(String role, List<Expiry> expiries, String text) {}

    private static final String UNBOUNDED = "nothing bounds it";

    private final Plan plan;
    private final Frontiers frontiers;
    private final Growth growth;

    /** The nodes all of whose rows are retracted in time, by a condition on {@code now()}. */
    private final BitSet leaving = new BitSet();

    public StateBounds(Plan plan) {
        this.plan = plan;
        this.frontiers = new Frontiers(plan.nodes(), plan.imports());
        this.growth = new Growth(plan.nodes(), plan.imports());
        for (int id = 0; id < plan.nodes().size(); id++) {
            leaving.set(id, leaves(plan.nodes().get(id)));
        }
    }

    private boolean leaves(Node node) {
        if (node instanceof Node.Union) {
            return node.inputs().stream().allMatch(leaving::get);
        } else if (node instanceof Node.Timer timer && timer.effect() == Node.Timer.Effect.LEAVE) {
            return true;
        } else if (node instanceof Node.AsOf asOf) {
            return leaving.get(asOf.left());
        }
        return !(node instanceof Node.First || node instanceof Node.Enrich)
                && node.inputs().stream().anyMatch(leaving::get);
    }

    /** Those of a node's arrangements that outlast an epoch. */
    public List<Bound> of(int id) {
        Node node = plan.nodes().get(id);
        if (node instanceof Node.Reduce reduce) {
            return byKey(reduce, reduce.keyWidth(), "groups");
        } else if (node instanceof Node.Collect collect) {
            return byKey(collect, collect.keyWidth(), "input");
        } else if (node instanceof Node.Percentiles picks) {
            return byKey(picks, picks.keyWidth(), "input", "marks");
        } else if (node instanceof Node.TopK top) {
            return top.form() != Node.TopK.Form.MONOTONIC
                    ? byKey(top, top.groupWidth(), "input", "kept")
                    : top.stage() == Node.TopK.Stage.FINAL ? byKey(top, top.groupWidth(), "kept") : List.of();
        } else if (node instanceof Node.Window window) {
            List<Expiry> ofPartitions = ofKey(window.input(), window.partitionWidth());
            return List.of(bound("rows", window.input(), ofPartitions.isEmpty() ? ofFrames(window) : ofPartitions));
        } else if (node instanceof Node.Binary join) {
            return IntStream.range(node instanceof Node.Enrich ? 1 : 0, 2)
                    .filter(side ->
                            !(plan.nodes().get(join.inputs().get(side)) instanceof Node.Import rows && rows.probed()))
                    .mapToObj(side ->
                            bound(side == 0 ? "left" : "right", join.inputs().get(side), ofSide(join, side)))
                    .toList();
        } else if (node instanceof Node.First first) {
            return List.of(ofFirst(first));
        } else if (node instanceof Node.Final last) {
            return List.of(
                    bound("waiting", List.of(names(last.input()).get(last.column())), List.of(at(0, last.frontier()))));
        } else if (node instanceof Node.Sessions sessions) {
            return ofSessions(sessions);
        } else if (node instanceof Node.Timer) {
            return List.of(new Bound("waiting", List.of(), "until now() passes a row"));
        } else if (node instanceof Node.View view) {
            return List.of(bound("rows", view.input(), List.of()));
        }
        boolean keepsKeys = node instanceof Node.Resolve
                || (node instanceof Node.Source source
                        && source.table().isUpserted()
                        && !source.table().isResolvedAfterExchange());
        return keepsKeys ? List.of(new Bound("table", List.of(), UNBOUNDED)) : List.of();
    }

    private List<String> names(int node) {
        return frontiers.labels().of(node);
    }

    private static Expiry at(int column, Expr frontier) {
        return new Expiry(new Expr.Ref(column, frontier.type()), frontier);
    }

    /** Rows that are retracted in time need no other way to go. */
    private Bound bound(String role, int input, List<Expiry> expiries) {
        return leaving.get(input)
                ? new Bound(role, List.of(), "until a condition on now() takes a row out")
                : bound(role, names(input), expiries);
    }

    private static Bound bound(String role, List<String> names, List<Expiry> expiries) {
        ExprText text = new ExprText(names);
        return new Bound(
                role,
                expiries,
                expiries.isEmpty()
                        ? UNBOUNDED
                        : expiries.stream()
                                .map(expiry -> text.of(expiry.value()) + " < " + text.of(expiry.frontier())
                                        + (expiry.spared() == 0
                                                ? ""
                                                : ", but for the last " + expiry.spared() + " of each key"))
                                .collect(Collectors.joining(" or ", "until ", "")));
    }

    private List<Bound> byKey(Node.Unary node, int keyWidth, String... roles) {
        return Stream.of(roles)
                .map(role -> bound(role, node.input(), ofKey(node.input(), keyWidth)))
                .toList();
    }

    /** No change can come for a key that has a column behind its frontier. */
    private List<Expiry> ofKey(int input, int keyWidth) {
        return frontiers.independent(input, keyWidth).entrySet().stream()
                .map(each -> at(each.getKey(), each.getValue()))
                .toList();
    }

    private List<Expiry> ofSide(Node.Binary node, int side) {
        if (node instanceof Node.Join join) {
            return frontiers.reach(join, side).entrySet().stream()
                    .map(each -> new Expiry(each.getKey(), each.getValue()))
                    .toList();
        }
        if (!(node instanceof Node.AsOf asOf) || asOf.direction().descending()) {
            return List.of();
        }
        int time = asOf.keyWidth();
        if (side == 0) {
            return Stream.ofNullable(frontiers.of(asOf.right()).get(time))
                    .map(frontier -> at(time, frontier))
                    .toList();
        }
        // A version gives way to a later one only if that is sure to stay.
        return frontiers.ofMatches(asOf).stream()
                .filter(any -> growth.onlyGains(asOf.right()))
                .map(frontier -> new Expiry(new Expr.Ref(time, frontier.type()), frontier, time, 1))
                .toList();
    }

    /**
     * A step computes the rows from the frontier on. It needs what their frames hold, and where those count rows or carry on, the row
     * before them and what that one's hold. One more is spared since a row's own later version may be among those that follow it.
     */
    private List<Expiry> ofFrames(Node.Window window) {
        Map<Integer, Expr> known = frontiers.of(window.input());
        Expr least = known.get(window.partitionWidth());
        if (least == null || !Frontiers.looksOnlyBack(window, known)) {
            return List.of();
        }
        long spared = 0;
        for (WindowCall call : window.calls()) {
            Frame frame = call.frame();
            for (Frame.Edge edge : List.of(frame.start(), frame.end())) {
                Expr ofEdge = edge.unit() == Frame.Unit.VALUE ? known.get((int) edge.amount()) : least;
                if (ofEdge == null
                        || edge.limit() != null
                        || edge.unit() == Frame.Unit.GROUPS
                        || (frame.carries() && edge.unit() == Frame.Unit.VALUE)) {
                    return List.of();
                }
                least = TimeExprs.least(least, ofEdge);
                spared = frame.carries() || edge.amount() < 0
                        ? Math.max(spared, 2 - Math.min(0, edge.amount()))
                        : spared;
            }
        }
        return spared > 0 && !growth.onlyGains(window.input())
                ? List.of()
                : List.of(new Expiry(
                        new Expr.Ref(window.partitionWidth(), least.type()), least, window.partitionWidth(), spared));
    }

    /** With a lapse, each key is stored with a time after it. */
    private Bound ofFirst(Node.First first) {
        Node.First.Lapse lapse = first.lapse();
        List<Expiry> expiries = new ArrayList<>(ofKey(first.input(), first.keyWidth()));
        Expr frontier = lapse == null
                ? null
                : frontiers.of(first.input()).get(lapse.time().column());
        if (lapse == null || frontier == null) {
            return bound("keys", first.input(), expiries);
        }
        List<String> names = new ArrayList<>(names(first.input()).subList(0, first.keyWidth()));
        names.add(names(first.input()).get(lapse.time().column()));
        expiries.add(at(first.keyWidth(), TimeExprs.shift(frontier, 1 - lapse.micros())));
        return bound("keys", names, expiries);
    }

    /** A session is stored as its key, its end and its start. */
    private List<Bound> ofSessions(Node.Sessions node) {
        Expr frontier = node.frontier();
        if (frontier == null) {
            return List.of(bound("rows", node.input(), List.of()), bound("sessions", node.input(), List.of()));
        }
        List<String> end = Collections.nCopies(node.keyWidth() + 1, "window_end");
        Bound sessions = bound("sessions", end, List.of(at(node.keyWidth(), frontier)));
        return Stream.of(
                        new Bound("rows", List.of(), sessions.text()),
                        sessions,
                        bound("waiting", end, List.of(at(0, frontier))))
                .limit(node.onlyClosed() ? 3 : 2)
                .toList();
    }
}
