package io.riffle.sql.parse;

import io.riffle.sql.grammar.GrammarConstants;
import io.riffle.sql.grammar.Token;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.Locale;
import java.util.Map;
import org.apache.calcite.sql.parser.SqlParserPos;

/** Tells PostgreSQL's syntax that the grammar lacks from a plain mistake, by the words at which the parser stopped. */
final class UnsupportedSyntax {
    /** By the last word that was read and the next one, either of which may be any. */
    private static final Map<String, String> NAMES = Map.of(
            "for update", "FOR UPDATE",
            "for share", "FOR SHARE",
            "tablesample *", "TABLESAMPLE",
            "* into", "SELECT INTO",
            "= default", "DEFAULT in UPDATE",
            "* default", "DEFAULT here",
            "set (", "assigning a row in UPDATE",
            "[ [", "an array of arrays");

    private UnsupportedSyntax() {}

    static PlacedException refuse(Token last, Token found) {
        SqlParserPos pos = new SqlParserPos(found.beginLine, found.beginColumn);
        String before = String.valueOf(last.image).toLowerCase(Locale.ROOT);
        String word = found.image.toLowerCase(Locale.ROOT);
        String name =
                NAMES.getOrDefault(before + " " + word, NAMES.getOrDefault(before + " *", NAMES.get("* " + word)));
        return name == null
                ? Syntax.unexpected(found.kind == GrammarConstants.EOF ? "" : found.image, pos)
                : Syntax.unsupported(name, pos);
    }
}
