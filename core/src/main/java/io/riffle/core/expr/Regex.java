package io.riffle.core.expr;

import io.riffle.core.expr.RegexAutomaton.Part;
import io.riffle.core.expr.RegexWalk.Span;
import io.riffle.core.type.Collation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression that matches as PostgreSQL's do and cannot hang. First the whole match is found: the one that
 * starts first, and of those the longest, or the shortest if the first quantifier is lazy. Only then is it divided among
 * the groups, from the outside in and from left to right, each part taking as much or as little as it prefers.
 */
final class Regex {
    private final RegexAutomaton automaton;
    private final int groupCount;

    private final Collation collation;

    Regex(String written, String flags, Collation collation) {
        RegexSyntax syntax = new RegexSyntax(written, flags, collation);
        this.collation = collation;
        this.automaton = new RegexAutomaton(syntax.tree());
        this.groupCount = syntax.groups();
    }

    /** One match, with the text of the whole and of each group. */
    record Match(int start, int end, List<@Nullable String> groups) {}

    boolean isFoundIn(String text) {
        return new RegexWalk(automaton, text, collation).findsAny();
    }

    /** The first matches from a place on. After an empty match the search goes on one character later. */
    List<Match> matches(String text, int from, long most) {
        List<Match> matches = new ArrayList<>();
        RegexWalk walk = new RegexWalk(automaton, text, collation);
        for (int at = from; matches.size() < most && at <= text.length(); ) {
            Span span = walk.find(at);
            if (span == null) {
                break;
            }
            int start = span.start();
            int end = span.end();
            @Nullable String[] groups = new String[groupCount + 1];
            groups[0] = text.substring(start, end);
            new Divider(walk, text, Arrays.asList(groups)).divide(automaton.whole(), span);
            matches.add(new Match(start, end, Arrays.asList(groups)));
            at = end > start ? end : end + (end < text.length() ? Character.charCount(text.codePointAt(end)) : 1);
        }
        return matches;
    }

    /** Fills in the groups of one match. Each method takes a part and a span that it is known to match. */
    private record Divider(RegexWalk walk, String text, List<@Nullable String> groups) {
        void divide(Part part, Span span) {
            switch (part.division()) {
                case NONE -> {}
                case GROUP -> {
                    groups.set(((RegexNode.Group) part.node()).number(), text.substring(span.start(), span.end()));
                    divide(part.inner().get(0), span);
                }
                case SEQUENCE -> divideSequence(part, span);
                case CHOICE ->
                    part.inner().stream()
                            .filter(branch -> matches(branch, span))
                            .findFirst()
                            .ifPresent(branch -> divide(branch, span));
                case ROUNDS -> divideRounds(part, span);
            }
        }

        private void divideSequence(Part sequence, Span span) {
            List<BitSet> remainders = walk.remainders(sequence, span);
            int last = sequence.inner().size() - 1;
            int at = span.start();
            for (int index = 0; index <= last; index++) {
                Part item = sequence.inner().get(index);
                int end = index == last ? span.end() : end(item, new Span(at, span.end()), remainders.get(index), 0);
                divide(item, new Span(at, end));
                at = end;
            }
        }

        /** The last round alone captures. An empty span is one round if that is possible and not lazy, or else none. */
        private void divideRounds(Part repeat, Span span) {
            List<Part> rounds = repeat.inner();
            if (span.start() == span.end()) {
                if (!rounds.get(0).isLazy() && matches(rounds.get(0), span)) {
                    divide(rounds.get(0), span);
                }
                return;
            }
            List<BitSet> remainders = walk.remainders(repeat, span);
            Span rest = span;
            for (int round = 0; ; round = Math.min(round + 1, rounds.size() - 1)) {
                int end = end(rounds.get(round), rest, remainders.get(round), 1);
                if (end == span.end()) {
                    divide(rounds.get(round), rest);
                    return;
                }
                rest = new Span(end, span.end());
            }
        }

        private boolean matches(Part part, Span span) {
            return walk.preferredEnd(part, span, end -> end == span.end()).isPresent();
        }

        /** Where a part that starts a span prefers to end, of the places that leave one of the given remainders. */
        private int end(Part part, Span span, BitSet remainders, int leastLength) {
            return walk.preferredEnd(
                            part, span, end -> end - span.start() >= leastLength && remainders.get(span.end() - end))
                    .orElseThrow();
        }
    }
}
