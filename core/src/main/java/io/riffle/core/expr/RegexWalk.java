package io.riffle.core.expr;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.RegexAutomaton.Part;
import io.riffle.core.expr.RegexAutomaton.State;
import io.riffle.core.type.Collation;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Walks an automaton over one text, in all the states that it can be in at once, so that a walk enters a state at most
 * once for each character. A call may need many walks, so the states that they enter are counted. The count depends on
 * the pattern and the text alone, and so a row that fails on it fails again when it is deleted.
 */
final class RegexWalk {
    private static final long MAX_STEPS = 50_000_000;
    private static final int NOWHERE = -1;

    /** A stretch of the text. */
    record Span(int start, int end) {}

    /** The states that wait for a character, each with the place at which its match began, earliest first. */
    private static final class Waiting {
        final State[] states;
        final int[] origins;
        int count;

        Waiting(int capacity) {
            states = new State[capacity];
            origins = new int[capacity];
        }
    }

    private final RegexAutomaton automaton;
    private final String text;
    private final Collation collation;
    /** For each state, the latest turn in which it was entered. A walk has a turn for each place that it comes to. */
    private final int[] entered;

    private final State[] pending;
    private Waiting waiting;
    private Waiting spare;
    private int turn;
    /** The state at which the walk stops. */
    private State goal;
    /** Where the match began that has reached the goal in this turn. */
    private int arrivedFrom;

    private long steps;

    RegexWalk(RegexAutomaton automaton, String text, Collation collation) {
        this.automaton = automaton;
        this.collation = collation;
        this.text = text;
        this.entered = new int[automaton.size()];
        this.pending = new State[automaton.size()];
        this.waiting = new Waiting(automaton.size());
        this.spare = new Waiting(automaton.size());
        this.goal = automaton.whole().exit().forward();
    }

    boolean findsAny() {
        return findEarliestEnd(0) != NOWHERE;
    }

    /** Of the matches that start first, the longest or the shortest, as the pattern prefers. */
    @Nullable
    Span find(int from) {
        int at = findEarliestEnd(from);
        if (at == NOWHERE) {
            return null;
        }
        int start = arrivedFrom;
        int end = at;
        int margin = automaton.whole().isLazy() ? 0 : 1;
        while (at < text.length()) {
            // Only a match that began earlier can still win, or one that began with it if longer is better.
            while (waiting.count > 0 && waiting.origins[waiting.count - 1] >= start + margin) {
                waiting.count--;
            }
            if (waiting.count == 0) {
                break;
            }
            at = stepForward(at);
            if (arrivedFrom != NOWHERE) {
                start = arrivedFrom;
                end = at;
            }
        }
        return new Span(start, end);
    }

    private int findEarliestEnd(int from) {
        Part whole = automaton.whole();
        begin(whole.exit().forward());
        CharacterSet openers = automaton.openers();
        for (int at = from; ; at = stepForward(at)) {
            if (waiting.count == 0 && arrivedFrom == NOWHERE && at > 0 && openers != null) {
                at = skipTo(openers, at);
                turn++;
            }
            enter(whole.entry().forward(), at, at);
            if (arrivedFrom != NOWHERE) {
                return at;
            }
            if (at == text.length()) {
                return NOWHERE;
            }
        }
    }

    private int skipTo(CharacterSet openers, int from) {
        int at = openers.isEmpty() ? text.length() : from;
        while (at < text.length()) {
            int next = text.codePointAt(at);
            if (openers.contains(next)) {
                break;
            }
            at += Character.charCount(next);
        }
        return at;
    }

    /** Where a part that starts a span prefers to end, of the allowed places in the span at which it can. */
    OptionalInt preferredEnd(Part part, Span span, IntPredicate isAllowed) {
        begin(part.exit().forward());
        enter(part.entry().forward(), span.start(), span.start());
        int end = NOWHERE;
        for (int at = span.start(); ; at = stepForward(at)) {
            if (arrivedFrom != NOWHERE && isAllowed.test(at)) {
                end = at;
            }
            if (at == span.end() || waiting.count == 0 || (end == at && part.isLazy())) {
                return end == NOWHERE ? OptionalInt.empty() : OptionalInt.of(end);
            }
        }
    }

    /** For each inner part of a part that matches a span, the lengths of the span's end that can follow it. */
    List<BitSet> remainders(Part part, Span span) {
        List<Part> inner = part.inner();
        List<BitSet> remainders =
                Stream.generate(BitSet::new).limit(inner.size()).toList();
        begin(part.entry().backward());
        enter(part.exit().backward(), span.end(), span.end());
        for (int at = span.end(); ; at = stepBack(at)) {
            count(inner.size());
            for (int index = 0; index < inner.size(); index++) {
                if (entered[inner.get(index).exit().backward().number] == turn) {
                    remainders.get(index).set(span.end() - at);
                }
            }
            if (at == span.start()) {
                return remainders;
            }
        }
    }

    private void begin(State newGoal) {
        goal = newGoal;
        waiting.count = 0;
        arrivedFrom = NOWHERE;
        turn++;
    }

    private int stepForward(int at) {
        int next = text.codePointAt(at);
        return read(next, at + Character.charCount(next));
    }

    private int stepBack(int at) {
        int previous = text.codePointBefore(at);
        return read(previous, at - Character.charCount(previous));
    }

    /** Takes the waiting states over a character to the place beyond it, which it returns. */
    private int read(int character, int beyond) {
        Waiting readers = waiting;
        waiting = spare;
        spare = readers;
        begin(goal);
        for (int index = 0; index < readers.count; index++) {
            State state = readers.states[index];
            if (requireNonNull(state.reads).contains(character)) {
                enter(state.targets[0], readers.origins[index], beyond);
            }
        }
        return beyond;
    }

    /** Enters a state and all that it leads to without reading, but for those that an earlier match has entered. */
    private void enter(State first, int origin, int at) {
        int depth = push(first, 0);
        int visited = 0;
        while (depth > 0) {
            State state = pending[--depth];
            visited++;
            if (state == goal) {
                arrivedFrom = origin;
            } else if (state.reads != null) {
                waiting.states[waiting.count] = state;
                waiting.origins[waiting.count++] = origin;
            } else if (state.needs == null || state.needs.holds(text, at, collation)) {
                for (State target : state.targets) {
                    depth = push(target, depth);
                }
            }
        }
        count(visited);
    }

    private int push(State state, int depth) {
        if (entered[state.number] == turn) {
            return depth;
        }
        entered[state.number] = turn;
        pending[depth] = state;
        return depth + 1;
    }

    private void count(int more) {
        steps += more;
        if (steps > MAX_STEPS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the regular expression takes too many steps on a text of %s characters", text.length());
        }
    }
}
