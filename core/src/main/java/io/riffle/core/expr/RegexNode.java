package io.riffle.core.expr;

import io.riffle.core.type.Collation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A parsed regular expression, or a piece of one. */
sealed interface RegexNode {
    /** Whether a node takes as much of a text as it can, or as little. One that has a fixed length has no preference. */
    enum Preference {
        NONE,
        LONGEST,
        SHORTEST
    }

    /**
     * What decides how a match is divided.
     *
     * @param preference the first preference in the node, which counts for all of it
     * @param isMixed whether the node has both preferences in it
     */
    record Traits(Preference preference, boolean isMixed, boolean hasGroup) {
        static final Traits FIXED = preferring(Preference.NONE);

        static Traits preferring(Preference preference) {
            return new Traits(preference, false, false);
        }

        Traits then(Traits next) {
            Preference first = preference == Preference.NONE ? next.preference : preference;
            boolean clashes = next.preference != Preference.NONE && next.preference != first;
            return new Traits(first, isMixed || next.isMixed || clashes, hasGroup || next.hasGroup);
        }

        boolean isLazy() {
            return preference == Preference.SHORTEST;
        }
    }

    default Traits traits() {
        return Traits.FIXED;
    }

    /** One character of a set. */
    record Atom(CharacterSet characters) implements RegexNode {}

    /** A condition on a place between two characters. */
    enum Anchor implements RegexNode {
        TEXT_START,
        TEXT_END,
        LINE_START,
        LINE_END,
        WORD_START,
        WORD_END,
        WORD_EDGE,
        NO_WORD_EDGE;

        boolean holds(String text, int at, Collation collation) {
            boolean afterWord = at > 0 && isInWord(text.codePointBefore(at), collation);
            boolean beforeWord = at < text.length() && isInWord(text.codePointAt(at), collation);
            return switch (this) {
                case TEXT_START -> at == 0;
                case TEXT_END -> at == text.length();
                case LINE_START -> at == 0 || text.charAt(at - 1) == '\n';
                case LINE_END -> at == text.length() || text.charAt(at) == '\n';
                case WORD_START -> !afterWord && beforeWord;
                case WORD_END -> afterWord && !beforeWord;
                case WORD_EDGE -> afterWord != beforeWord;
                case NO_WORD_EDGE -> afterWord == beforeWord;
            };
        }

        private static boolean isInWord(int character, Collation collation) {
            return character == '_' || collation.isLetterOrDigit(character);
        }
    }

    /** Parentheses that capture. They are numbered from 1. */
    record Group(int number, RegexNode inner, Traits traits) implements RegexNode {
        Group(int number, RegexNode inner) {
            this(number, inner, inner.traits().then(new Traits(Preference.NONE, false, true)));
        }
    }

    record Sequence(List<RegexNode> items, Traits traits) implements RegexNode {
        Sequence(List<RegexNode> items) {
            this(List.copyOf(items), combine(Traits.FIXED, items));
        }
    }

    /** Alternatives, which together always prefer the longest match. */
    record Choice(List<RegexNode> branches, Traits traits) implements RegexNode {
        Choice(List<RegexNode> branches) {
            this(List.copyOf(branches), combine(Traits.preferring(Preference.LONGEST), branches));
        }
    }

    /**
     * A node with a quantifier.
     *
     * @param most null if there is no limit
     */
    record Repeat(RegexNode inner, int least, @Nullable Integer most, Traits traits) implements RegexNode {
        Repeat(RegexNode inner, int least, @Nullable Integer most, Preference preference) {
            this(inner, least, most, Traits.preferring(preference).then(inner.traits()));
        }
    }

    private static Traits combine(Traits first, List<RegexNode> nodes) {
        return nodes.stream().map(RegexNode::traits).reduce(first, Traits::then);
    }
}
