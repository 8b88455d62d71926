package io.riffle.sql.parse;

import io.riffle.core.type.Field;
import io.riffle.sql.grammar.Grammar;
import io.riffle.sql.grammar.GrammarConstants;
import io.riffle.sql.grammar.Token;
import io.riffle.sql.syntax.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes into a CREATE TABLE what was found out about its topic. */
public final class TableText {
    private static final Pattern TABLE_PARTS =
            Pattern.compile("(?s)(create table .+?) (?:\\( (.+) \\) )?with \\( (.+) \\)");

    private TableText() {}

    /** A CREATE TABLE that has options, with more columns before its own, perhaps a primary key, and more options. */
    public static String complete(String text, List<Field> columns, List<String> key, Map<String, String> options) {
        if (columns.isEmpty() && options.isEmpty()) {
            return text;
        }
        StringBuilder whole = new StringBuilder(text.substring(0, text.length() - 1));
        options.forEach((name, value) -> whole.append(", " + name + " = '" + value + "'"));
        List<String> elements = new ArrayList<>(columns.stream()
                .map(column -> Wording.identifier(column.name()) + " " + column.type())
                .toList());
        if (!key.isEmpty()) {
            elements.add(key.stream().map(Wording::identifier).collect(Collectors.joining(", ", "PRIMARY KEY (", ")")));
        }
        if (!elements.isEmpty()) {
            Grammar parser = Script.parser(text);
            Token token = parser.getNextToken();
            while (token.kind != GrammarConstants.LPAREN && token.kind != GrammarConstants.WITH) {
                token = parser.getNextToken();
            }
            int at = new Script(text).offset(token.beginLine, token.beginColumn);
            boolean hasOwn = token.kind == GrammarConstants.LPAREN;
            whole.insert(
                    hasOwn ? at + 1 : at, (hasOwn ? "" : "(") + String.join(", ", elements) + (hasOwn ? ", " : ") "));
        }
        return whole + ")";
    }

    /** Whether a column can have a name. */
    public static boolean isName(String name) {
        return !name.isEmpty()
                && name.length() <= Script.MAX_NAME_LENGTH
                && name.chars().noneMatch(Character::isISOControl);
    }

    /** Whether one statement is a CREATE TABLE that lists no columns, and another is what {@link #complete} may have made of it. */
    public static boolean isCompletedBy(Script.Part written, Script.Part other) {
        Matcher parts = TABLE_PARTS.matcher(written.meaning());
        if (!(written.statement() instanceof Statement.CreateTable create)
                || create.listsColumns()
                || !parts.matches()) {
            return false;
        }
        String elements = parts.group(2) == null
                ? "(?:\\( .+ \\) )?"
                : "\\( (?:.+ , )?" + Pattern.quote(parts.group(2)) + " \\) ";
        return other.meaning()
                .matches("(?s)" + Pattern.quote(parts.group(1)) + " " + elements + "with \\( "
                        + Pattern.quote(parts.group(3)) + "(?: , (?:format|envelope) = '\\w+')* \\)");
    }
}
