package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.RegexNode.Anchor;
import io.riffle.core.expr.RegexNode.Preference;
import io.riffle.core.expr.RegexNode.Traits;
import io.riffle.core.type.Collation;
import io.riffle.core.type.TextForm;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses one of PostgreSQL's regular expressions, and refuses what a finite automaton cannot match. */
final class RegexSyntax {
    /** The most atoms that a pattern may come to once its counted repeats are written out. */
    private static final int MAX_SIZE = 4000;

    private static final int MAX_DEPTH = 100;
    private static final int MAX_REPEATS = 255;
    private static final Pattern QUANTIFIER =
            Pattern.compile("(?:(?<sign>[*+?])|\\{(?<least>\\d{1,9})(?:,(?<most>\\d{0,9}))?})(?<lazy>\\?)?");
    private static final Pattern OPTIONS = Pattern.compile("\\(\\?([a-z]+)\\)");
    private static final Pattern CODE = Pattern.compile("u\\p{XDigit}{4}|U\\p{XDigit}{8}|x\\p{XDigit}{1,255}");
    private static final Pattern CLASS = Pattern.compile("\\[:([a-z]+):]");
    private static final Map<String, Anchor> ANCHORS = Map.of(
            "\\A", Anchor.TEXT_START,
            "\\Z", Anchor.TEXT_END,
            "\\m", Anchor.WORD_START,
            "\\M", Anchor.WORD_END,
            "[[:<:]]", Anchor.WORD_START,
            "[[:>:]]", Anchor.WORD_END,
            "\\y", Anchor.WORD_EDGE,
            "\\Y", Anchor.NO_WORD_EDGE);

    private final String pattern;
    private final Collation collation;
    private final RegexNode tree;
    private boolean ignoresCase;
    private boolean stopsAtLines;
    private boolean anchorsAtLines;
    private int groups;
    private long size;
    private int at;

    RegexSyntax(String pattern, String flags, Collation collation) {
        this.pattern = pattern;
        this.collation = collation;
        flags.chars().forEach(this::setFlag);
        if (isNext("***:", "***=")) {
            throw unsupported("a prefix of three stars");
        }
        Matcher options = OPTIONS.matcher(pattern);
        if (options.lookingAt()) {
            options.group(1).chars().forEach(this::setFlag);
            at = options.end();
        }
        tree = readAlternatives(0);
        if (at < pattern.length()) {
            throw invalid("parentheses () not balanced");
        }
    }

    RegexNode tree() {
        return tree;
    }

    int groups() {
        return groups;
    }

    private void setFlag(int flag) {
        switch (flag) {
            case 'i', 'c' -> ignoresCase = flag == 'i';
            case 'n', 'm', 's', 'p', 'w' -> {
                stopsAtLines = flag != 's' && flag != 'w';
                anchorsAtLines = flag != 's' && flag != 'p';
            }
            default ->
                throw ("beqtx".indexOf(flag) < 0 ? SqlState.INVALID_PARAMETER_VALUE : SqlState.FEATURE_NOT_SUPPORTED)
                        .error("the regular expression option \"%s\" is not supported here", Character.toString(flag));
        }
    }

    private RegexNode readAlternatives(int depth) {
        List<RegexNode> branches = new ArrayList<>();
        do {
            checkSize(branches.isEmpty() ? size : size + 1, depth);
            branches.add(readBranch(depth));
        } while (accept("|"));
        return branches.size() == 1 ? branches.get(0) : new RegexNode.Choice(branches);
    }

    /**
     * Neighbours without groups whose preferences agree become one item, as they do in PostgreSQL. So in
     * {@code a?(?:ab)?(b?)} it is the first two together that take as much as they can.
     */
    private RegexNode readBranch(int depth) {
        List<RegexNode> items = new ArrayList<>();
        List<RegexNode> plain = new ArrayList<>();
        Traits traits = Traits.FIXED;
        while (at < pattern.length() && !isNext(")", "|")) {
            RegexNode piece = readPiece(depth);
            traits = traits.then(piece.traits());
            if (traits.isMixed() || traits.hasGroup()) {
                if (!plain.isEmpty()) {
                    items.add(sequence(plain));
                }
                items.add(piece);
                plain.clear();
                traits = Traits.FIXED;
            } else {
                plain.add(piece);
            }
        }
        if (!plain.isEmpty()) {
            items.add(sequence(plain));
        }
        return sequence(items);
    }

    private static RegexNode sequence(List<RegexNode> items) {
        return items.size() == 1 ? items.get(0) : new RegexNode.Sequence(items);
    }

    /** An anchor, or an atom with its quantifier. */
    private RegexNode readPiece(int depth) {
        long before = size;
        checkSize(size + 1, depth);
        Optional<Anchor> anchor = acceptAnchor();
        if (anchor.isPresent()) {
            return anchor.get();
        }
        RegexNode atom = accept("(") ? readGroup(depth) : new RegexNode.Atom(readCharacters());
        Matcher quantifier = QUANTIFIER.matcher(pattern).region(at, pattern.length());
        if (!quantifier.lookingAt()) {
            return atom;
        }
        at = quantifier.end();
        RegexNode.Repeat repeat = repeat(atom, quantifier);
        int copies = repeat.most() == null ? repeat.least() : repeat.most();
        if (copies < repeat.least() || copies > MAX_REPEATS) {
            throw invalid("invalid repetition count(s)");
        }
        checkSize(before + (size - before) * Math.max(1, copies) + 1, depth);
        return copies == 0 && repeat.most() != null ? sequence(List.of()) : repeat;
    }

    private static RegexNode.Repeat repeat(RegexNode atom, Matcher quantifier) {
        Preference preference = quantifier.group("lazy") == null ? Preference.LONGEST : Preference.SHORTEST;
        String sign = quantifier.group("sign");
        if (sign != null) {
            return new RegexNode.Repeat(atom, sign.equals("+") ? 1 : 0, sign.equals("?") ? 1 : null, preference);
        }
        int least = Integer.parseInt(quantifier.group("least"));
        String most = quantifier.group("most");
        return most == null
                ? new RegexNode.Repeat(atom, least, least, Preference.NONE)
                : new RegexNode.Repeat(atom, least, most.isEmpty() ? null : Integer.valueOf(most), preference);
    }

    private void checkSize(long newSize, int depth) {
        size = newSize;
        if (size > MAX_SIZE || depth > MAX_DEPTH) {
            throw invalid("regular expression is too complex");
        }
    }

    private Optional<Anchor> acceptAnchor() {
        if (accept("^")) {
            return Optional.of(anchorsAtLines ? Anchor.LINE_START : Anchor.TEXT_START);
        }
        if (accept("$")) {
            return Optional.of(anchorsAtLines ? Anchor.LINE_END : Anchor.TEXT_END);
        }
        for (Map.Entry<String, Anchor> anchor : ANCHORS.entrySet()) {
            if (accept(anchor.getKey())) {
                return Optional.of(anchor.getValue());
            }
        }
        return Optional.empty();
    }

    private RegexNode readGroup(int depth) {
        if (isNext("?=", "?!", "?<=", "?<!")) {
            throw unsupported("a lookahead or lookbehind");
        }
        if (isNext("?#")) {
            throw unsupported("a comment");
        }
        int number = accept("?:") ? 0 : ++groups;
        RegexNode inner = readAlternatives(depth + 1);
        next("parentheses () not balanced");
        return number == 0 ? inner : new RegexNode.Group(number, inner);
    }

    private CharacterSet readCharacters() {
        Optional<CharacterSet> shorthand = acceptShorthand();
        if (shorthand.isPresent()) {
            return shorthand.get();
        }
        if (accept(".")) {
            return allBut(CharacterSet.NONE);
        }
        if (accept("[")) {
            return readBracket();
        }
        if (isNext("*", "+", "?")) {
            throw invalid("quantifier operand invalid");
        }
        if (isNext("{") && at + 1 < pattern.length() && isDigit(pattern.charAt(at + 1))) {
            throw invalid("invalid repetition count(s)");
        }
        int character = readCharacter();
        return cased(CharacterSet.between(character, character));
    }

    /** One of \d, \s and \w, or their opposites in capitals. */
    private Optional<CharacterSet> acceptShorthand() {
        int found = isNext("\\") && at + 1 < pattern.length() ? "dswDSW".indexOf(pattern.charAt(at + 1)) : -1;
        if (found < 0) {
            return Optional.empty();
        }
        at += 2;
        return CharacterClasses.named(List.of("digit", "space", "word").get(found % 3), collation)
                .map(set -> found < 3 ? set : set.complement());
    }

    private int readCharacter() {
        if (!accept("\\")) {
            return next("brackets [] not balanced");
        }
        Matcher code = CODE.matcher(pattern).region(at, pattern.length());
        if (code.lookingAt()) {
            at = code.end();
            BigInteger value = new BigInteger(code.group().substring(1), 16);
            if (value.compareTo(BigInteger.valueOf(Integer.MAX_VALUE)) >= 0) {
                throw invalid("invalid escape \\ sequence");
            }
            return value.intValue();
        }
        int next = next("invalid escape \\ sequence");
        int control = "abBefnrtv".indexOf(next);
        if (control >= 0) {
            return "\007\b\\\033\f\n\r\t\013".charAt(control);
        }
        if (next == 'c') {
            return next("invalid escape \\ sequence") & 0x1f;
        }
        if (isDigit(next)) {
            throw unsupported("a back reference or an octal escape");
        }
        if (next < 0x80 && Character.isLetter(next)) {
            throw invalid("invalid escape \\ sequence");
        }
        return next;
    }

    private CharacterSet readBracket() {
        boolean isNegated = accept("^");
        List<CharacterSet> members = new ArrayList<>();
        do {
            // A hyphen stands for itself only at either end.
            if (!members.isEmpty() && isNext("-") && !isNext("-]")) {
                throw invalid("invalid character range");
            }
            members.add(acceptClass().orElseGet(() -> cased(readRange())));
        } while (!accept("]"));
        CharacterSet listed = CharacterSet.union(members);
        return isNegated ? allBut(listed) : listed;
    }

    private Optional<CharacterSet> acceptClass() {
        if (isNext("[.", "[=")) {
            throw unsupported("a collating element or an equivalence class");
        }
        if (!isNext("[:")) {
            return acceptShorthand();
        }
        Matcher named = CLASS.matcher(pattern).region(at, pattern.length());
        Optional<CharacterSet> members = named.lookingAt()
                ? CharacterClasses.named(
                        ignoresCase ? named.group(1).replaceFirst("^(upper|lower)$", "alpha") : named.group(1),
                        collation)
                : Optional.empty();
        if (members.isEmpty()) {
            throw invalid("invalid character class");
        }
        at = named.end();
        return members;
    }

    private CharacterSet readRange() {
        int first = readCharacter();
        if (isNext("-]") || !accept("-")) {
            return CharacterSet.between(first, first);
        }
        int last = acceptClass().isPresent() ? -1 : readCharacter();
        if (last < first) {
            throw invalid("invalid character range");
        }
        return CharacterSet.between(first, last);
    }

    private CharacterSet cased(CharacterSet set) {
        return ignoresCase ? CharacterClasses.inBothCases(set, collation) : set;
    }

    private CharacterSet allBut(CharacterSet set) {
        return (stopsAtLines ? CharacterSet.union(List.of(set, CharacterSet.between('\n', '\n'))) : set).complement();
    }

    private static boolean isDigit(int character) {
        return character >= '0' && character <= '9';
    }

    private boolean isNext(String... starts) {
        return Stream.of(starts).anyMatch(start -> pattern.startsWith(start, at));
    }

    private boolean accept(String wanted) {
        boolean found = pattern.startsWith(wanted, at);
        at += found ? wanted.length() : 0;
        return found;
    }

    private int next(String faultAtEnd) {
        if (at == pattern.length()) {
            throw invalid(faultAtEnd);
        }
        int next = pattern.codePointAt(at);
        at += Character.charCount(next);
        return next;
    }

    private SqlException invalid(String cause) {
        return SqlState.INVALID_REGULAR_EXPRESSION.error(
                "invalid regular expression %s: %s", TextForm.quote(pattern), cause);
    }

    private static SqlException unsupported(String what) {
        return SqlState.FEATURE_NOT_SUPPORTED.error("%s is not supported in a regular expression", what);
    }
}
