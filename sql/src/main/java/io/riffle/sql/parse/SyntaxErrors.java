package io.riffle.sql.parse;

import io.riffle.sql.grammar.Grammar;
import io.riffle.sql.grammar.GrammarConstants;
import io.riffle.sql.grammar.ParseException;
import io.riffle.sql.grammar.Token;
import io.riffle.sql.grammar.TokenMgrError;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.calcite.runtime.CalciteContextException;
import org.apache.calcite.sql.parser.SqlParserPos;

/**
 * Says why the parser stopped. A mistyped keyword reads as a name or an alias, so the parser stops only some words later. To
 * find it, each of the last few words is replaced by the keywords that it is near, until the parser gets further.
 */
final class SyntaxErrors {
    private static final int SUSPECTS = 4;

    private static final List<String> KEYWORDS = List.of("""
            ADD ALL ALTER AND ASC BETWEEN BY CASE COLUMN CREATE CROSS DELETE DESC DISTINCT DROP ELSE END EXCEPT EXISTS EXPLAIN FETCH
            FILTER FOLLOWING FROM FULL FUNCTION GROUP HAVING ILIKE INDEX INNER INSERT INTERSECT INTO JOIN KEY LANGUAGE LATERAL LEFT LIKE
            LIMIT MATERIALIZED NOT NULL NULLS OFFSET ON OR ORDER OUTER OVER PARTITION PRECEDING PRIMARY QUALIFY REPLACE RETURN RETURNS
            RIGHT SELECT SET SHOW SINK TABLE THEN UNBOUNDED UNION UPDATE USING VALUES VIEW WHEN WHERE WINDOW WITH WITHIN""".split("\\s+"));

    private SyntaxErrors() {}

    /** Takes the first token of the statement in which the parser has stopped. */
    static PlacedException explain(Grammar parser, Token first) {
        List<Token> read = readSince(parser, first);
        Token found = read.get(read.size() - 1);
        try {
            parser.getToken(UnsupportedSyntax.AFTER);
        } catch (TokenMgrError e) {
            // What cannot be read says nothing about the failure before it.
        }
        Optional<String> lacking = UnsupportedSyntax.name(read);
        if (lacking.isPresent()) {
            return Syntax.unsupported(lacking.get(), place(found));
        }
        List<String> words =
                UnsupportedSyntax.from(first).map(token -> token.image).toList();
        for (int place = Math.max(0, read.size() - SUSPECTS); place < read.size(); place++) {
            Token suspect = read.get(place);
            for (String keyword : suspect.kind == GrammarConstants.IDENTIFIER
                    ? Spelling.nearest(suspect.image, KEYWORDS)
                    : List.<String>of()) {
                List<String> mended = new ArrayList<>(words);
                mended.set(place, keyword);
                if (!keyword.equalsIgnoreCase(suspect.image) && getsPast(String.join(" ", mended), read.size())) {
                    return Syntax.unexpected(suspect.image, "; did you mean " + keyword + "?", place(suspect));
                }
            }
        }
        return Syntax.unexpected(found.kind == GrammarConstants.EOF ? "" : found.image, place(found));
    }

    /** Up to the token that the parser has not taken. */
    private static List<Token> readSince(Grammar parser, Token first) {
        Token found = parser.getToken(1);
        return Stream.concat(Stream.iterate(first, token -> token != found, token -> token.next), Stream.of(found))
                .toList();
    }

    private static boolean getsPast(String text, int tokens) {
        Grammar parser = Script.parser(text);
        Token first = parser.getToken(1);
        try {
            parser.NextStatement();
            return true;
        } catch (ParseException e) {
            return readSince(parser, first).size() > tokens;
        } catch (PlacedException | CalciteContextException | TokenMgrError e) {
            return false;
        }
    }

    private static SqlParserPos place(Token token) {
        return new SqlParserPos(token.beginLine, token.beginColumn);
    }
}
