package io.riffle.core.expr;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.JsonPath.Accessor;
import io.riffle.core.expr.JsonPath.Condition;
import io.riffle.core.expr.JsonPath.Node;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses a path of SQL/JSON. */
final class JsonPathSyntax {
    /** Parsing and walking both recurse, at most once for a token. */
    private static final int MAX_TOKENS = 500;

    private static final String STRING = "\"(?:[^\"\\\\]++|\\\\.)*+\"";
    private static final String WORD = "[^\\s?%$.\\[\\]{}()|&!=<>@#,*:+/\\\\\"-]++";
    private static final String NUMBER = "(?:(?:0|[1-9]\\d*+)(?:\\.\\d*+)?+|\\.\\d++)(?:[eE][+-]?\\d++)?+(?!\\w)";
    private static final Pattern TOKEN = Pattern.compile(
            "\\$?" + STRING + "|" + NUMBER + "|\\$?" + WORD + "|==|!=|<>|<=|>=|&&|\\|\\||\\*\\*|\\S", Pattern.DOTALL);

    private final String text;
    private final List<String> tokens;
    private int at;
    private int filters;
    private int subscripts;

    private JsonPathSyntax(String text) {
        this.text = text;
        this.tokens = TOKEN.matcher(text)
                .results()
                .limit(MAX_TOKENS + 1)
                .map(MatchResult::group)
                .toList();
        if (tokens.size() > MAX_TOKENS) {
            throw SqlState.STATEMENT_TOO_COMPLEX.error("a JSON path may have at most %s tokens", MAX_TOKENS);
        }
    }

    static JsonPath parse(String text) {
        JsonPathSyntax syntax = new JsonPathSyntax(text);
        boolean isLax = syntax.accept("lax") || !syntax.accept("strict");
        Node root = syntax.junction(true);
        syntax.expect("");
        return new JsonPath(isLax, root);
    }

    private Node junction(boolean isOr) {
        Supplier<Node> operand = isOr ? () -> junction(false) : this::comparison;
        Node left = operand.get();
        while (accept(isOr ? "||" : "&&")) {
            left = new JsonPath.Junction(isOr, condition(left), condition(operand.get()));
        }
        return left;
    }

    private Node comparison() {
        if (accept("!")) {
            return new JsonPath.Not(condition(primary()));
        }
        Node left = arithmetic("+-");
        if (peek().matches("==|!=|<>|<=?|>=?")) {
            return new JsonPath.Comparison(next().replace("!=", "<>"), value(left), value(arithmetic("+-")));
        }
        if (accept("starts")) {
            expect("with");
            return new JsonPath.StartsWith(
                    value(left), peek().matches("(?s)\\$.+") ? primary() : new JsonPath.Constant(Jsonb.of(string())));
        }
        return accept("like_regex")
                ? new JsonPath.Matches(value(left), regex(string(), accept("flag") ? string() : ""))
                : left;
    }

    /** The flags are those of XQuery: a dot takes a line break only with s, and anchors hold at lines only with m. */
    private Regex regex(String pattern, String flags) {
        if (!flags.matches("[ismq]*")) {
            throw (flags.matches("[ismqx]*") ? SqlState.FEATURE_NOT_SUPPORTED : SqlState.SYNTAX_ERROR)
                    .error("like_regex takes the flags i, s, m and q, not %s", TextForm.quote(flags));
        }
        String lines = flags.contains("s") ? (flags.contains("m") ? "w" : "s") : flags.contains("m") ? "n" : "p";
        return new Regex(
                flags.contains("q") ? pattern.replaceAll("\\p{Punct}", "\\\\$0") : pattern,
                lines + (flags.contains("i") ? "i" : ""),
                Collation.DEFAULT);
    }

    private Node arithmetic(String operators) {
        Supplier<Node> operand = operators.equals("+-") ? () -> arithmetic("*/%") : this::signed;
        Node left = operand.get();
        while (peek().length() == 1 && operators.contains(peek())) {
            left = new JsonPath.Arithmetic(next().charAt(0), value(left), value(operand.get()));
        }
        return left;
    }

    private Node signed() {
        if (peek().matches("[+-]")) {
            return new JsonPath.Signed(next().equals("-"), value(signed()));
        }
        Node node = primary();
        while (peek().matches("[.\\[?]")) {
            node = new JsonPath.Access(node, accessor());
        }
        return node;
    }

    private Node primary() {
        if (accept("(")) {
            Node inner = junction(true);
            expect(")");
            if (!accept("is")) {
                return inner;
            }
            expect("unknown");
            return new JsonPath.IsUnknown(condition(inner));
        }
        if (accept("exists")) {
            expect("(");
            Node inner = value(arithmetic("+-"));
            expect(")");
            return new JsonPath.Exists(inner);
        }
        if (filters > 0 && accept("@")) {
            return JsonPath.Context.CURRENT;
        }
        if (subscripts > 0 && accept("last")) {
            return JsonPath.Context.LAST;
        }
        if (peek().startsWith("$")) {
            String name = next().substring(1);
            return name.isEmpty()
                    ? JsonPath.Context.ROOT
                    : new JsonPath.Variable(name.startsWith("\"") ? unquoted(name) : name);
        }
        if (peek().matches("true|false|null")) {
            return new JsonPath.Constant(Jsonb.parse(next()));
        }
        return new JsonPath.Constant(
                Jsonb.of(peek().matches(NUMBER) ? TextForm.parse(next(), Type.NUMERIC) : string()));
    }

    private Accessor accessor() {
        if (accept("?")) {
            expect("(");
            filters++;
            Condition condition = condition(junction(true));
            filters--;
            expect(")");
            return new JsonPath.Filter(condition);
        }
        if (accept("[")) {
            Accessor elements = accept("*") ? JsonPath.Every.ELEMENT : ranges();
            expect("]");
            return elements;
        }
        expect(".");
        if (accept("*")) {
            return JsonPath.Every.VALUE;
        }
        if (accept("**")) {
            return descendants();
        }
        if (!peek().matches(WORD) || Character.isDigit(peek().charAt(0))) {
            return new JsonPath.Key(string());
        }
        String name = next();
        return accept("(") ? method(name) : new JsonPath.Key(name);
    }

    private Accessor ranges() {
        List<JsonPath.Range> ranges = new ArrayList<>();
        subscripts++;
        do {
            Node first = value(arithmetic("+-"));
            ranges.add(new JsonPath.Range(first, accept("to") ? value(arithmetic("+-")) : first));
        } while (accept(","));
        subscripts--;
        return new JsonPath.Elements(ranges);
    }

    private Accessor descendants() {
        if (!accept("{")) {
            return new JsonPath.Descendants(0, JsonPath.Descendants.DEEPEST);
        }
        int least = depth();
        int most = accept("to") ? depth() : least;
        expect("}");
        return new JsonPath.Descendants(least, most);
    }

    private int depth() {
        if (peek().matches("\\d{1,9}")) {
            return Integer.parseInt(next());
        }
        expect("last");
        return JsonPath.Descendants.DEEPEST;
    }

    private Accessor method(String name) {
        if (name.matches("(?i)datetime|keyvalue")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("the method %s() is not supported in a JSON path", name);
        }
        JsonPath.Method method = Stream.of(JsonPath.Method.values())
                .filter(each -> each.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> invalid("there is no method " + name + "()"));
        expect(")");
        return method;
    }

    private String string() {
        if (!peek().matches("(?s)" + STRING)) {
            throw unexpected();
        }
        return unquoted(next());
    }

    /** Beyond JSON's escapes, a backslash before any other character stands for that character. */
    private String unquoted(String quoted) {
        String json = Pattern.compile("\\\\(?:x(\\p{XDigit}{2})|(.))|(\\p{Cntrl})", Pattern.DOTALL)
                .matcher(quoted)
                .replaceAll(found -> {
                    String plain = found.group(2) != null ? found.group(2) : found.group(3);
                    if (found.group(2) != null && "bfnrtux".contains(plain)) {
                        return "\\\\" + plain;
                    }
                    int code = plain == null
                            ? Integer.parseInt(found.group(1), 16)
                            : plain.equals("v") ? 0x0b : plain.codePointAt(0);
                    return Character.isBmpCodePoint(code)
                            ? "\\\\u" + HexFormat.of().toHexDigits((char) code)
                            : Character.toString(code);
                });
        try {
            return requireNonNull(Jsonb.parse(json).unquoted());
        } catch (SqlException e) {
            throw invalid("the string " + quoted + " has an invalid escape");
        }
    }

    private Condition condition(Node node) {
        if (node instanceof Condition condition) {
            return condition;
        }
        throw invalid("a value stands where a condition must");
    }

    private Node value(Node node) {
        if (node instanceof Condition) {
            throw invalid("a condition stands where a value must");
        }
        return node;
    }

    /** The empty text at the end. */
    private String peek() {
        return at < tokens.size() ? tokens.get(at) : "";
    }

    private String next() {
        return tokens.get(at++);
    }

    private boolean accept(String token) {
        boolean found = peek().equalsIgnoreCase(token);
        at += found ? 1 : 0;
        return found;
    }

    private void expect(String token) {
        if (!accept(token)) {
            throw unexpected();
        }
    }

    private SqlException unexpected() {
        return invalid(peek().isEmpty() ? "it ends too soon" : "unexpected " + TextForm.quote(peek()));
    }

    private SqlException invalid(String cause) {
        return SqlState.SYNTAX_ERROR.error("syntax error in the JSON path %s: %s", TextForm.quote(text), cause);
    }
}
