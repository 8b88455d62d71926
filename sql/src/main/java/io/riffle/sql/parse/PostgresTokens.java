package io.riffle.sql.parse;

import io.riffle.sql.grammar.GrammarTokenManager;
import io.riffle.sql.grammar.SimpleCharStream;
import io.riffle.sql.grammar.Token;
import io.riffle.sql.syntax.Syntax;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/**
 * Calcite's tokens with PostgreSQL's reserved words. Calcite reserves hundreds that are common names of columns, such
 * as {@code value}, {@code rank} and {@code year}; here a word is a keyword only where it has to be.
 */
final class PostgresTokens extends GrammarTokenManager {
    static final Set<Integer> RESERVED = Set.of(
            ALL,
            AND,
            ANY,
            AS,
            ASC,
            ASYMMETRIC,
            BETWEEN,
            BY,
            CASE,
            CAST,
            CREATE,
            CROSS,
            DEFAULT_,
            DESC,
            DISTINCT,
            ELSE,
            END,
            EXCEPT,
            EXISTS,
            FALSE,
            FETCH,
            FOR,
            FROM,
            FULL,
            GROUP,
            HAVING,
            ILIKE,
            IN,
            INNER,
            INTERSECT,
            INTO,
            IS,
            JOIN,
            LATERAL,
            LEFT,
            LIKE,
            LIMIT,
            NATURAL,
            NOT,
            NULL,
            OFFSET,
            ON,
            OR,
            ORDER,
            OUTER,
            QUALIFY,
            RIGHT,
            SELECT,
            SET,
            SOME,
            SYMMETRIC,
            TABLE,
            THEN,
            TRUE,
            UNION,
            USING,
            VALUES,
            WHEN,
            WHERE,
            WINDOW,
            WITH);

    private static final Set<Integer> STARTS_QUERY = Set.of(SELECT, WITH, VALUES, TABLE);
    private static final Set<Integer> FOLLOWS_ALIAS = Set.of(COMMA, FROM, RPAREN, SEMICOLON, EOF);

    private final LexerText text;
    private int previous = SEMICOLON;
    private String previousWord = "";
    private @Nullable Token next;
    /** Those after the next that have been looked at. */
    private final List<Token> ahead = new ArrayList<>();

    private boolean isInChange;
    private int depth;

    PostgresTokens(LexerText text) {
        super(stream(text.plain()), DQID);
        this.text = text;
    }

    private static SimpleCharStream stream(String text) {
        return new SimpleCharStream(new StringReader(text), 1, 1, text.length() + 16) {
            {
                setTabSize(1);
            }
        };
    }

    @Override
    public Token getNextToken() {
        Token token = next == null ? take() : next;
        while (token.kind == HINT_BEG && previous != SELECT) {
            token = skipComment();
        }
        next = token.kind == EOF ? token : take();
        if ((previous == FROM || previous == JOIN) && token.kind == ONLY && next.kind == IDENTIFIER) {
            // No table inherits from another.
            return getNextToken();
        }
        if (token.kind == LATERAL && isWord(next)) {
            // A function in FROM sees the items before it with or without this word.
            return getNextToken();
        }
        if (next.kind == LPAREN
                && token.image.equalsIgnoreCase("operator")
                && endsOperand()
                && !Syntax.isOneOf(previousWord, "function", "view", "exists", "copy")) {
            return operator(token);
        }
        token.image = text.restore(token.image);
        isInChange = previous == SEMICOLON ? Syntax.isOneOf(token.image, "insert", "update", "delete") : isInChange;
        depth += token.kind == LPAREN ? 1 : token.kind == RPAREN ? -1 : 0;
        if (token.kind == RETURNING
                && isInChange
                && depth == 0
                && (endsOperand() || previous == VALUES || previous == DEFAULT_)) {
            // Any reserved word will do that keeps it from being taken for an alias.
            token.kind = RETURNS;
        } else if (token.image.equalsIgnoreCase("emit") && startsEmitClause(next)) {
            token.kind = RETURNS;
        } else if (isWord(token) && !isKeyword(token.kind, next.kind)) {
            token.kind = IDENTIFIER;
        }
        // OVER follows IGNORE NULLS as it does the parenthesis of a call.
        previous = Syntax.isOneOf(previousWord, "ignore", "respect") && Syntax.isOneOf(token.image, "nulls")
                ? RPAREN
                : token.kind;
        previousWord = token.image;
        return token;
    }

    private Token take() {
        return ahead.isEmpty() ? super.getNextToken() : ahead.remove(0);
    }

    /** Whether the word EMIT before a token is no name. */
    private boolean startsEmitClause(Token following) {
        if (following.kind != ON && following.kind != FINAL) {
            return false;
        }
        if (ahead.isEmpty()) {
            ahead.add(super.getNextToken());
        }
        int third = ahead.get(0).kind;
        return following.kind == ON
                ? third == WINDOW
                : Set.of(EOF, SEMICOLON, WITH).contains(third);
    }

    private boolean endsOperand() {
        return Set.of(IDENTIFIER, QUOTED_IDENTIFIER, RPAREN, RBRACKET, NULL, TRUE, FALSE, END)
                        .contains(previous)
                || previousWord.matches("(?s).*['0-9]");
    }

    /** Takes the first word of {@code OPERATOR(pg_catalog.~)}, and gives the operator in its place. */
    private Token operator(Token word) {
        Token operator = take();
        if (operator.image.equalsIgnoreCase("pg_catalog") && take().kind == DOT) {
            operator = take();
        }
        if (isWord(operator) || take().kind != RPAREN) {
            throw Syntax.unexpected(word.image, new SqlParserPos(word.beginLine, word.beginColumn));
        }
        next = operator;
        return getNextToken();
    }

    /** A hint anywhere but after SELECT is a comment. */
    private Token skipComment() {
        Token token = take();
        while (token.kind != COMMENT_END && token.kind != EOF) {
            token = take();
        }
        return take();
    }

    private static boolean isWord(Token token) {
        return token.kind != EOF
                && Character.isLetter(token.image.charAt(0))
                && token.image.indexOf('\'') < 0
                && token.image.indexOf('"') < 0;
    }

    private boolean isKeyword(int kind, int following) {
        if (previous == DOT
                || (previous == AS && (!STARTS_QUERY.contains(kind) || FOLLOWS_ALIAS.contains(following)))) {
            return false;
        }
        return switch (kind) {
            case INSERT, UPDATE, DELETE -> previous == SEMICOLON;
            case RECURSIVE -> previous == WITH;
            case UNKNOWN -> previous == IS || previous == NOT;
            case NULLS -> following == FIRST || following == LAST;
            case FIRST, LAST -> previous == NULLS;
            case PARTITION -> following == BY;
            case GROUPING -> following == SETS;
            case SETS -> previous == GROUPING;
            case ROLLUP, CUBE -> following == LPAREN;
            case LEFT, RIGHT -> following != LPAREN;
            case FILTER -> previous == RPAREN && following == LPAREN;
            case OVER -> previous == RPAREN;
            case ASOF -> (following == JOIN || following == LEFT) && (previous == LEFT || endsOperand());

            default -> RESERVED.contains(kind);
        };
    }
}
