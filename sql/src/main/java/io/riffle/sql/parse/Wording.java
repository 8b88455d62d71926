package io.riffle.sql.parse;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.sql.grammar.Grammar;
import io.riffle.sql.grammar.GrammarConstants;
import io.riffle.sql.grammar.Token;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/** The text of one statement, with its tokens. It makes changes that leave the rest as it was written, comments and layout too. */
public final class Wording {
    /**
     * A token.
     *
     * @param end the offset after it
     */
    public record Word(int start, int end, String image) {
        /** Whether it is a keyword or a sign. */
        public boolean is(String... words) {
            return Syntax.isOneOf(image, words);
        }

        /** What it means as an identifier. */
        public String name() {
            return image.startsWith("\"")
                    ? image.substring(1, image.length() - 1).replace("\"\"", "\"")
                    : image.toLowerCase(Locale.ROOT);
        }
    }

    /** The tokens from one place to another, both included. */
    public record Span(int first, int last) {}

    private record Edit(int start, int end, String text) {}

    private final String text;
    private final Script script;
    private final Statement statement;
    private final List<Word> words = new ArrayList<>();
    private final List<Edit> edits = new ArrayList<>();

    public Wording(String text) {
        this.text = text;
        this.script = new Script(text);
        this.statement = script.parse().stream()
                .findFirst()
                .orElseThrow(() -> SqlState.SYNTAX_ERROR.error("the text has no statement"))
                .statement();
        Grammar lexer = Script.parser(text);
        for (Token token = lexer.getNextToken();
                token.kind != GrammarConstants.EOF && token.kind != GrammarConstants.SEMICOLON;
                token = lexer.getNextToken()) {
            words.add(new Word(
                    script.offset(token.beginLine, token.beginColumn),
                    script.offset(token.endLine, token.endColumn) + 1,
                    token.image));
        }
    }

    /** A name, in quotes if it needs them. */
    public static String identifier(String name) {
        try {
            if (name.matches("[a-z_][a-z0-9_]*")
                    && !new Script("CREATE TABLE %1$s (%1$s int, PRIMARY KEY (%1$s))".formatted(name))
                            .parse()
                            .isEmpty()) {
                return name;
            }
        } catch (SqlException e) {
            // It is a keyword.
        }
        return Syntax.quoted(name);
    }

    public static String string(String value) {
        return "'" + value.replace("'", "''") + "'";
    }

    public Statement statement() {
        return statement;
    }

    public List<Word> words() {
        return words;
    }

    /** The tokens of a name or a literal in the statement. */
    public Span spanOf(SqlNode node) {
        SqlParserPos pos =
                node instanceof SqlIdentifier name ? name.getComponentParserPosition(0) : node.getParserPosition();
        int start = script.offset(pos.getLineNum(), pos.getColumnNum());
        int first = IntStream.range(0, words.size())
                .filter(place -> words.get(place).start() >= start)
                .findFirst()
                .orElseThrow();
        return new Span(first, first + (node instanceof SqlIdentifier name ? 2 * (name.names.size() - 1) : 0));
    }

    /** Whether there is a token at a place, and it is one of some keywords or signs. */
    public boolean isAt(int place, String... images) {
        return place < words.size() && words.get(place).is(images);
    }

    /** The items of the list whose opening parenthesis is at a place. The token after the last closes it. */
    public List<Span> itemsAfter(int open) {
        List<Span> items = new ArrayList<>();
        int first = open + 1;
        for (int place = first, depth = 1; depth > 0; place++) {
            depth += isAt(place, "(", "[") ? 1 : isAt(place, ")", "]") ? -1 : 0;
            if (depth == 0 || (depth == 1 && isAt(place, ","))) {
                items.add(new Span(first, place - 1));
                first = place + 1;
            }
        }
        return items;
    }

    public String textOf(Span span) {
        return text.substring(
                words.get(span.first()).start(), words.get(span.last()).end());
    }

    public Wording replace(Span span, String replacement) {
        edits.add(
                new Edit(words.get(span.first()).start(), words.get(span.last()).end(), replacement));
        return this;
    }

    public Wording replace(int place, String replacement) {
        return replace(new Span(place, place), replacement);
    }

    public Wording append(int place, String more) {
        edits.add(new Edit(words.get(place).end(), words.get(place).end(), more));
        return this;
    }

    /** Adds an item to a list after another, on a line of its own if that has one. */
    public Wording addAfter(Span item, String next) {
        String before = text.substring(
                words.get(item.first() - 1).end(), words.get(item.first()).start());
        int line = before.lastIndexOf('\n');
        return append(
                item.last(),
                (line >= 0 && before.substring(line).isBlank() ? "," + before.substring(line) : ", ") + next);
    }

    /** Takes an item out of a list, with its comma. */
    public Wording remove(Span item) {
        boolean hasNext = isAt(item.last() + 1, ",");
        int first = hasNext || !isAt(item.first() - 1, ",") ? item.first() : item.first() - 1;
        edits.add(new Edit(
                words.get(first).start(),
                hasNext
                        ? words.get(item.last() + 2).start()
                        : words.get(item.last()).end(),
                ""));
        return this;
    }

    /** The text with an option of its last WITH set to a value, or with none removed. Takes the options that it has. */
    public String withOption(List<Statement.Option> options, String name, @Nullable String value) {
        List<Span> spans = options.stream()
                .map(option -> new Span(
                        spanOf(option.name()).first(), spanOf(option.name()).first() + 2))
                .toList();
        int found = options.stream()
                .map(option -> option.name().getSimple())
                .toList()
                .indexOf(name);
        String written = value == null
                ? ""
                : identifier(name) + " = " + (value.matches("true|false|[0-9]+") ? value : string(value));
        if (found < 0) {
            return value == null
                    ? text
                    : spans.isEmpty()
                            ? append(words.size() - 1, " WITH (" + written + ")")
                                    .toString()
                            : addAfter(spans.get(spans.size() - 1), written).toString();
        }
        Span span = spans.get(found);
        if (value == null && spans.size() == 1) {
            return replace(new Span(span.first() - 2, span.last() + 1), "")
                    .toString()
                    .strip();
        }
        return (value == null ? remove(span) : replace(span, written)).toString();
    }

    /** The text with the changes so far. */
    @Override
    public String toString() {
        StringBuilder changed = new StringBuilder();
        int done = 0;
        for (Edit edit : edits.stream()
                .sorted(Comparator.comparingInt(Edit::start).thenComparingInt(Edit::end))
                .toList()) {
            changed.append(text, done, edit.start()).append(edit.text());
            done = edit.end();
        }
        return changed.append(text, done, text.length()).toString();
    }
}
