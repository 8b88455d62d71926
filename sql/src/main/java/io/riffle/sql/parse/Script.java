package io.riffle.sql.parse;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.sql.grammar.Grammar;
import io.riffle.sql.grammar.GrammarConstants;
import io.riffle.sql.grammar.ParseException;
import io.riffle.sql.grammar.Token;
import io.riffle.sql.grammar.TokenMgrError;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.avatica.util.Casing;
import org.apache.calcite.runtime.CalciteContextException;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.validate.SqlConformanceEnum;
import org.jspecify.annotations.Nullable;

/** A text of statements. It gives failures their place in that text. */
public final class Script {
    static final int MAX_NAME_LENGTH = 128;
    private static final Pattern PARAMETER = Pattern.compile("\\$[0-9]{1,5}");
    private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");
    private static final Pattern CREATE_VARIANTS = Pattern.compile(
            "^create (?:or replace )?(table|view|materialized view|sink|pool|function|index|schema) (?:if not exists )?");

    private static final Pattern VIEW_OPTIONS = Pattern.compile(" with \\( ([^()]*) \\)(?= as )");

    /** What a view's options may say and still define the same. */
    private static final Pattern NO_MATTER = Pattern.compile("allow_truncated = \\S+|pool = 'main'");

    /**
     * One statement.
     *
     * @param meaning its tokens in a form that is the same however it is laid out, and with or without OR REPLACE and {@code allow_truncated}
     * @param start where it begins in the text
     * @param parameters the highest number after a dollar sign, unless it is a definition
     */
    public record Part(Statement statement, String text, String meaning, int start, int parameters) {}

    private final String text;
    private final int[] lineStarts;

    /** Places a failure that lies at an offset of this text. */
    private final BiFunction<SqlException, Integer, SqlException> placer;

    public Script(String text) {
        this(text, null);
    }

    private Script(String text, @Nullable BiFunction<SqlException, Integer, SqlException> placer) {
        this.text = text;
        this.placer = placer == null ? this::place : placer;
        this.lineStarts = IntStream.concat(
                        IntStream.of(0), LINE_BREAK.matcher(text).results().mapToInt(MatchResult::end))
                .toArray();
    }

    public static List<String> reservedWords() {
        return PostgresTokens.RESERVED.stream()
                .map(kind -> GrammarConstants.tokenImage[kind].replace("\"", "").toLowerCase(Locale.ROOT))
                .sorted()
                .toList();
    }

    /** The parts of a name that is written as in a statement. */
    public static List<String> nameIn(String text) {
        try {
            Grammar parser = parser(text);
            List<String> parts = parser.CompoundTableIdentifier().names;
            return parser.getToken(1).kind == GrammarConstants.EOF ? parts : List.of(text);
        } catch (ParseException | TokenMgrError | CalciteContextException | PlacedException e) {
            return List.of(text);
        }
    }

    public List<Part> parse() {
        return placingFailures(() -> {
            try {
                return parts(parser(text));
            } catch (TokenMgrError e) {
                throw SqlState.SYNTAX_ERROR.error("syntax error: %s", String.valueOf(e.getMessage()));
            } catch (CalciteContextException e) {
                String cause = Objects.requireNonNullElse(e.getCause(), e).getMessage();
                throw new PlacedException(
                        SqlState.SYNTAX_ERROR.error("syntax error: %s", String.valueOf(cause)),
                        new SqlParserPos(e.getPosLine(), e.getPosColumn()));
            }
        });
    }

    static Grammar parser(String text) {
        Grammar parser = new Grammar(new PostgresTokens(new LexerText(text + "\n")));
        parser.setUnquotedCasing(Casing.TO_LOWER);
        parser.setQuotedCasing(Casing.UNCHANGED);
        parser.setIdentifierMaxLength(MAX_NAME_LENGTH);
        parser.setConformance(SqlConformanceEnum.DEFAULT);
        return parser;
    }

    private static Statement next(Grammar parser) {
        Token first = parser.getToken(1);
        try {
            return parser.NextStatement();
        } catch (ParseException e) {
            throw SyntaxErrors.explain(parser, first);
        }
    }

    private List<Part> parts(Grammar parser) {
        List<Part> parts = new ArrayList<>();
        for (Token first = parser.getToken(1); first.kind != GrammarConstants.EOF; first = parser.getToken(1)) {
            if (first.kind == GrammarConstants.SEMICOLON) {
                parser.getNextToken();
                continue;
            }
            Statement statement = next(parser);
            boolean defines = Syntax.isOneOf(first.image, "create", "alter");
            StringJoiner words = new StringJoiner(" ");
            Token last = first;
            int parameters = 0;
            for (Token token = first;
                    token.kind != GrammarConstants.SEMICOLON && token.kind != GrammarConstants.EOF;
                    token = token.next) {
                if (defines) {
                    words.add(
                            token.image.contains("'") || token.image.contains("\"")
                                    ? token.image
                                    : token.image.toLowerCase(Locale.ROOT));
                }
                if (!defines
                        && token.kind == GrammarConstants.IDENTIFIER
                        && PARAMETER.matcher(token.image).matches()) {
                    parameters = Math.max(parameters, Integer.parseInt(token.image.substring(1)));
                }
                last = token;
            }
            String written = text.substring(
                    offset(first.beginLine, first.beginColumn), offset(last.endLine, last.endColumn) + 1);
            String meaning = CREATE_VARIANTS.matcher(words.toString()).replaceFirst("create $1 ");
            if (statement instanceof Statement.CreateView view
                    && !view.options().isEmpty()) {
                meaning = VIEW_OPTIONS
                        .matcher(meaning)
                        .replaceFirst(options -> Matcher.quoteReplacement(
                                Stream.of(options.group(1).split(" , "))
                                        .filter(NO_MATTER.asMatchPredicate().negate())
                                        .map(" with "::concat)
                                        .collect(Collectors.joining())));
            }
            parts.add(new Part(statement, written, meaning, offset(first.beginLine, first.beginColumn), parameters));
        }
        return parts;
    }

    /** Runs work on this text's statements. */
    public <T> T placingFailures(Supplier<T> work) {
        try {
            return work.get();
        } catch (PlacedException e) {
            int line = Math.min(e.pos().getLineNum(), lineStarts.length);
            if (line < 1) {
                throw e.error();
            }
            throw placer.apply(e.error(), offset(line, e.pos().getColumnNum()));
        } catch (StackOverflowError e) {
            throw SqlState.STATEMENT_TOO_COMPLEX.error("the statement is nested too deeply");
        }
    }

    public SqlException placeAt(SqlException error, int offset) {
        return placer.apply(error, offset);
    }

    private SqlException place(SqlException error, int offset) {
        int found = Arrays.binarySearch(lineStarts, offset);
        int line = found < 0 ? -found - 1 : found + 1;
        return error.at(
                text.codePointCount(0, offset) + 1, line, text.codePointCount(lineStarts[line - 1], offset) + 1);
    }

    /** One statement with some more text before some places. Its failures are placed as in this text. */
    public Script inserting(Part part, Map<SqlParserPos, String> additions) {
        NavigableMap<Integer, String> byOffset = new TreeMap<>();
        additions.forEach(
                (pos, more) -> byOffset.put(offset(pos.getLineNum(), pos.getColumnNum()) - part.start(), more));
        StringBuilder written = new StringBuilder(part.text());
        byOffset.descendingMap().forEach((at, more) -> written.insert(at, more));
        return new Script(written.toString(), (error, offset) -> {
            int before = offset;
            for (Map.Entry<Integer, String> added : byOffset.entrySet()) {
                before -= Math.max(
                        0, Math.min(before - added.getKey(), added.getValue().length()));
            }
            return placer.apply(error, Math.min(text.length(), part.start() + before));
        });
    }

    int offset(int line, int column) {
        return Math.min(text.length(), lineStarts[line - 1] + Math.max(0, column - 1));
    }
}
