package io.riffle.core.expr;

import io.riffle.core.expr.RegexNode.Anchor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression as a nondeterministic automaton that can be walked in both directions.
 *
 * <p>Each node of the expression lies between two states. All edges that leave its entry or reach its exit are its own,
 * and none of its own reaches its entry or leaves its exit. So a walk from one of the two that stops at the other
 * matches just that node, which is how a match is divided among the groups.
 */
final class RegexAutomaton {
    /** A state as seen in one direction. It reads a character, checks an anchor, or passes on to all its targets. */
    static final class State {
        final int number;

        @Nullable
        CharacterSet reads;

        @Nullable
        Anchor needs;

        State[] targets = {};

        private State(int number) {
            this.number = number;
        }

        private void leadTo(State target, @Nullable RegexNode label) {
            reads = label instanceof RegexNode.Atom atom ? atom.characters() : null;
            needs = label instanceof Anchor anchor ? anchor : null;
            targets = Arrays.copyOf(targets, targets.length + 1);
            targets[targets.length - 1] = target;
        }
    }

    /** Both views of a state. */
    record Junction(State forward, State backward) {}

    /** How the text that a part has matched is shared among its inner parts. */
    enum Division {
        /** Not at all, as no group in it counts. */
        NONE,
        /** The one inner part has all of it, and so has the part's group. */
        GROUP,
        /** Each in turn takes what it prefers, of what leaves the others a match. */
        SEQUENCE,
        /** The first that matches has all of it. */
        CHOICE,
        /** Each round takes what it prefers, but something. The last inner part serves for any further rounds. */
        ROUNDS
    }

    /** A node's place in the automaton. */
    record Part(RegexNode node, Junction entry, Junction exit, Division division, List<Part> inner) {
        boolean isLazy() {
            return node.traits().isLazy();
        }
    }

    private final Part whole;
    private final @Nullable CharacterSet openers;
    private int size;

    RegexAutomaton(RegexNode tree) {
        whole = divided(tree, junction(), junction());
        openers = findOpeners();
    }

    Part whole() {
        return whole;
    }

    /** The number of states. */
    int size() {
        return size;
    }

    /** What a match can start with anywhere but at the start of the text, or null if it may be empty there. */
    @Nullable
    CharacterSet openers() {
        return openers;
    }

    /** Builds a node whose groups capture. */
    private Part divided(RegexNode node, Junction entry, Junction exit) {
        if (!node.traits().hasGroup()) {
            return undivided(node, entry, exit);
        }
        if (node instanceof RegexNode.Repeat repeat && repeat.least() > 0) {
            // Only the last round captures, and the rounds before it take together what the quantifier prefers.
            Integer most = repeat.most() == null ? null : repeat.most() - 1;
            RegexNode before = new RegexNode.Repeat(repeat.inner(), repeat.least() - 1, most, repeat.traits());
            Junction middle = junction();
            List<Part> inner = List.of(undivided(before, entry, middle), divided(repeat.inner(), middle, exit));
            return new Part(node, entry, exit, Division.SEQUENCE, inner);
        }
        return build(node, entry, exit, this::divided);
    }

    private Part undivided(RegexNode node, Junction entry, Junction exit) {
        build(node, entry, exit, this::undivided);
        return new Part(node, entry, exit, Division.NONE, List.of());
    }

    @FunctionalInterface
    private interface Builder {
        Part build(RegexNode node, Junction entry, Junction exit);
    }

    private Part build(RegexNode node, Junction entry, Junction exit, Builder inner) {
        if (node instanceof RegexNode.Group group) {
            return new Part(node, entry, exit, Division.GROUP, List.of(inner.build(group.inner(), entry, exit)));
        }
        if (node instanceof RegexNode.Sequence sequence) {
            return new Part(node, entry, exit, Division.SEQUENCE, chain(sequence.items(), entry, exit, inner));
        }
        if (node instanceof RegexNode.Choice choice) {
            List<Part> branches = new ArrayList<>();
            for (RegexNode branch : choice.branches()) {
                Part part = inner.build(branch, after(entry), junction());
                join(part.exit(), exit, null);
                branches.add(part);
            }
            return new Part(node, entry, exit, Division.CHOICE, branches);
        }
        if (node instanceof RegexNode.Repeat repeat) {
            return new Part(node, entry, exit, Division.ROUNDS, rounds(repeat, entry, exit, inner));
        }
        if (node instanceof RegexNode.Atom || node instanceof Anchor) {
            join(entry, exit, node);
            return new Part(node, entry, exit, Division.NONE, List.of());
        }
        throw new IllegalArgumentException("no automaton for " + node);
    }

    private List<Part> chain(List<RegexNode> items, Junction entry, Junction exit, Builder inner) {
        if (items.isEmpty()) {
            join(entry, exit, null);
        }
        List<Part> parts = new ArrayList<>();
        Junction at = entry;
        for (RegexNode item : items) {
            Junction next = parts.size() == items.size() - 1 ? exit : junction();
            parts.add(inner.build(item, at, next));
            at = next;
        }
        return parts;
    }

    private List<Part> rounds(RegexNode.Repeat repeat, Junction entry, Junction exit, Builder inner) {
        int copies = repeat.most() == null ? Math.max(1, repeat.least()) : repeat.most();
        List<Part> rounds = new ArrayList<>();
        Junction at = entry;
        for (int round = 0; round < copies; round++) {
            if (round >= repeat.least()) {
                join(at, exit, null);
            }
            rounds.add(inner.build(repeat.inner(), after(at), junction()));
            at = rounds.get(round).exit();
        }
        if (repeat.most() == null) {
            join(at, rounds.get(copies - 1).entry(), null);
        }
        join(at, exit, null);
        return rounds;
    }

    private Junction junction() {
        int number = size++;
        return new Junction(new State(number), new State(number));
    }

    private Junction after(Junction from) {
        Junction next = junction();
        join(from, next, null);
        return next;
    }

    private static void join(Junction from, Junction to, @Nullable RegexNode label) {
        from.forward().leadTo(to.forward(), label);
        to.backward().leadTo(from.backward(), label);
    }

    private @Nullable CharacterSet findOpeners() {
        List<CharacterSet> sets = new ArrayList<>();
        Set<State> seen = new HashSet<>();
        Deque<State> pending = new ArrayDeque<>(List.of(whole.entry().forward()));
        while (!pending.isEmpty()) {
            State state = pending.pop();
            if (state.reads != null) {
                sets.add(state.reads);
            } else if (state.needs != Anchor.TEXT_START) {
                Arrays.stream(state.targets).filter(seen::add).forEach(pending::push);
            }
        }
        return seen.contains(whole.exit().forward()) ? null : CharacterSet.union(sets);
    }
}
