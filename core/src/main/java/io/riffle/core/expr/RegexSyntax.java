package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Rewrites one of PostgreSQL's regular expressions in RE2's syntax, and refuses what RE2 cannot match in linear time.
 * Only ASCII letters have a case, as under the "C" collation, so both cases are spelled out and RE2 folds none.
 */
final class RegexSyntax {
    /** The most steps that a pattern may come to once its counted repeats are written out. */
    private static final int MAX_SIZE = 4000;

    private static final int MAX_DEPTH = 100;
    private static final int MAX_REPEATS = 255;
    private static final Pattern QUANTIFIER = Pattern.compile("(?:[*+?]|\\{(\\d{1,9})(?:,(\\d{0,9}))?})(\\??)");
    private static final Pattern OPTIONS = Pattern.compile("\\(\\?([a-z]+)\\)");
    private static final Pattern CODE =
            Pattern.compile("u\\p{XDigit}{4}|U00(?:0\\p{XDigit}|10)\\p{XDigit}{4}|x\\p{XDigit}{1,5}");
    private static final Pattern CLASS = Pattern.compile(
            "\\[:(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):]");

    private final String pattern;
    private final StringBuilder out = new StringBuilder();
    private boolean ignoresCase;
    private boolean byLines;
    private boolean hasLazy;
    private long size;
    private int at;

    RegexSyntax(String pattern, String flags) {
        this.pattern = pattern;
        flags.chars().forEach(this::setFlag);
        Matcher options = OPTIONS.matcher(pattern);
        if (options.lookingAt()) {
            options.group(1).chars().forEach(this::setFlag);
            at = options.end();
        }
        out.append(byLines ? "(?m)" : "(?s)");
        readAlternatives(0);
        if (at < pattern.length()) {
            throw invalid("parentheses () not balanced");
        }
    }

    String rewritten() {
        return out.toString();
    }

    boolean hasLazyQuantifier() {
        return hasLazy;
    }

    /** About how many steps a character of text can cost. */
    long size() {
        return size + 1;
    }

    private void setFlag(int flag) {
        switch (flag) {
            case 'i', 'c' -> ignoresCase = flag == 'i';
            case 'n', 'm', 's' -> byLines = flag != 's';
            default ->
                throw ("beqptwx".indexOf(flag) < 0 ? SqlState.INVALID_PARAMETER_VALUE : SqlState.FEATURE_NOT_SUPPORTED)
                        .error("the regular expression option \"%s\" is not supported here", Character.toString(flag));
        }
    }

    private void readAlternatives(int depth) {
        while (at < pattern.length() && pattern.charAt(at) != ')') {
            long before = size++;
            boolean repeatable = readAtom(depth);
            Matcher quantifier = QUANTIFIER.matcher(pattern).region(at, pattern.length());
            if (repeatable && quantifier.lookingAt()) {
                size = before + (size - before) * repeats(quantifier) + 1;
                hasLazy |= !quantifier.group(3).isEmpty();
                out.append(quantifier.group());
                at = quantifier.end();
            }
            if (size > MAX_SIZE || depth > MAX_DEPTH) {
                throw invalid("regular expression is too complex");
            }
        }
    }

    private int repeats(Matcher quantifier) {
        int least = quantifier.group(1) == null ? 0 : Integer.parseInt(quantifier.group(1));
        int most = quantifier.group(2) == null || quantifier.group(2).isEmpty()
                ? least
                : Integer.parseInt(quantifier.group(2));
        if (most < least || most > MAX_REPEATS) {
            throw invalid("invalid repetition count(s)");
        }
        return Math.max(1, most);
    }

    /** Returns whether a quantifier may follow. */
    private boolean readAtom(int depth) {
        int next = next("");
        switch (next) {
            case '|', '^', '$' -> {
                out.appendCodePoint(next);
                return false;
            }
            case '*', '+', '?' -> throw invalid("quantifier operand invalid");
            case '.' -> out.append('.');
            case '(' -> readGroup(depth);
            case '[' -> readBracket();
            case '\\' -> {
                return readEscape();
            }
            default -> {
                if (next == '{' && at < pattern.length() && Character.isDigit(pattern.charAt(at))) {
                    throw invalid("invalid repetition count(s)");
                }
                appendCharacter(next);
            }
        }
        return true;
    }

    private void readGroup(int depth) {
        if (Stream.of("?=", "?!", "?<=", "?<!").anyMatch(start -> pattern.startsWith(start, at))) {
            throw unsupported("a lookahead or lookbehind");
        }
        if (depth > MAX_DEPTH) {
            throw invalid("regular expression is too complex");
        }
        out.append(accept("?:") ? "(?:" : "(");
        readAlternatives(depth + 1);
        out.appendCodePoint(next("parentheses () not balanced"));
    }

    private boolean readEscape() {
        int constraint = at < pattern.length() ? "AZyY".indexOf(pattern.charAt(at)) : -1;
        if (constraint >= 0) {
            at++;
            out.append('\\').append("AzbB".charAt(constraint));
            return false;
        }
        String shorthand = acceptShorthand();
        if (shorthand.isEmpty()) {
            appendCharacter(readEscapedCharacter());
        } else {
            out.append('[').append(shorthand).append(']');
        }
        return true;
    }

    private String acceptShorthand() {
        int found = at < pattern.length() ? "dswDSW".indexOf(pattern.charAt(at)) : -1;
        at += found < 0 ? 0 : 1;
        return found < 0
                ? ""
                : "[:" + (found < 3 ? "" : "^")
                        + List.of("digit", "space", "word").get(found % 3) + ":]";
    }

    private int readEscapedCharacter() {
        Matcher code = CODE.matcher(pattern).region(at, pattern.length());
        if (code.lookingAt()) {
            at = code.end();
            return Integer.parseInt(code.group().substring(1), 16);
        }
        int next = next("invalid escape \\ sequence");
        int control = "abBefnrtv".indexOf(next);
        if (control >= 0) {
            return "\007\b\\\033\f\n\r\t\013".charAt(control);
        }
        if (next == 'm' || next == 'M') {
            throw unsupported("\\" + Character.toString(next) + ", unlike \\y,");
        }
        if (next >= '0' && next <= '9') {
            throw unsupported("a back reference or an octal escape");
        }
        if (next < 0x80 && Character.isLetter(next)) {
            throw invalid("invalid escape \\ sequence");
        }
        return next;
    }

    private void readBracket() {
        out.append(accept("^") ? (byLines ? "[^\\n" : "[^") : "[");
        do {
            Matcher named = CLASS.matcher(pattern).region(at, pattern.length());
            if (named.lookingAt()) {
                at = named.end();
                out.append(ignoresCase && named.group(1).matches("lower|upper") ? "[:alpha:]" : named.group());
            } else if (Stream.of("[:", "[.", "[=").anyMatch(start -> pattern.startsWith(start, at))) {
                throw invalid("invalid character class");
            } else {
                readRange();
            }
        } while (!accept("]"));
        out.append(']');
    }

    private void readRange() {
        boolean escaped = accept("\\");
        String shorthand = escaped ? acceptShorthand() : "";
        out.append(shorthand);
        int first = !shorthand.isEmpty() ? -1 : escaped ? readEscapedCharacter() : next("brackets [] not balanced");
        int last = first;
        if (!pattern.startsWith("-]", at) && accept("-")) {
            last = accept("\\") ? readEscapedCharacter() : next("brackets [] not balanced");
            if (first < 0 || last < first) {
                throw invalid("invalid character range");
            }
        }
        if (first >= 0) {
            appendRange(first, last);
        }
    }

    private void appendCharacter(int character) {
        out.append('[');
        appendRange(character, character);
        out.append(']');
    }

    private void appendRange(int first, int last) {
        appendSpan(first, last, 0);
        if (ignoresCase) {
            appendSpan(Math.max(first, 'a'), Math.min(last, 'z'), 'A' - 'a');
            appendSpan(Math.max(first, 'A'), Math.min(last, 'Z'), 'a' - 'A');
        }
    }

    private void appendSpan(int first, int last, int shift) {
        if (first <= last) {
            out.append("\\x{")
                    .append(Integer.toHexString(first + shift))
                    .append("}-\\x{")
                    .append(Integer.toHexString(last + shift))
                    .append('}');
        }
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

    /** The regular expression that a pattern of SIMILAR TO stands for. */
    static String ofSimilar(String pattern, String escape) {
        if (escape.codePointCount(0, escape.length()) > 1) {
            throw SqlState.INVALID_ESCAPE_SEQUENCE.error("invalid escape string: it must be empty or one character");
        }
        StringBuilder regex = new StringBuilder("^(?:");
        boolean inBracket = false;
        for (PrimitiveIterator.OfInt rest = pattern.codePoints().iterator(); rest.hasNext(); ) {
            String next = Character.toString(rest.nextInt());
            if (next.equals(escape)) {
                regex.append(rest.hasNext() ? "\\" + Character.toString(rest.nextInt()) : "");
            } else if (inBracket) {
                regex.append(next.equals("\\") ? "\\\\" : next);
                inBracket = !next.equals("]");
            } else {
                inBracket = next.equals("[");
                regex.append(
                        switch (next) {
                            case "%" -> ".*";
                            case "_" -> ".";
                            case "(" -> "(?:";
                            case "\\", ".", "^", "$" -> "\\" + next;
                            default -> next;
                        });
            }
        }
        return regex.append(")$").toString();
    }
}
