package io.riffle.serdes.json;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import java.util.Arrays;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;

/** A parser over a range of bytes that knows where it is among them. */
final class Span implements AutoCloseable {
    /** Jackson's places count from where its parser started, which need not be where the message does. */
    private static final Pattern PLACE = Pattern.compile(" \\((start marker|for \\w+ starting) at .*");

    private final JsonParser parser;
    private final int start;

    Span(byte[] data, int from, int to) {
        this.parser = JsonFormat.FACTORY.createParser(ObjectReadContext.empty(), data, from, to - from);
        this.start = from;
    }

    static int skipSpace(byte[] data, int from, int to) {
        int at = from;
        while (at < to && isSpace(data[at])) {
            at++;
        }
        return at;
    }

    static boolean isSpace(byte character) {
        return character <= ' ' && (character == ' ' || character == '\n' || character == '\r' || character == '\t');
    }

    static boolean startsWith(byte[] data, int from, int to, byte[] prefix) {
        return Arrays.equals(data, from, Math.min(to, from + prefix.length), prefix, 0, prefix.length);
    }

    static SqlException malformed(JacksonException e) {
        String cause = PLACE.matcher(e.getOriginalMessage()).replaceFirst("");
        return SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: %s", Values.truncate(cause, 300));
    }

    /** Says what is wrong with some bytes that are not one JSON value. */
    static SqlException verdict(byte[] data, int from, int to) {
        try (Span span = new Span(data, from, to)) {
            span.parser.nextToken();
            span.skipValue();
            span.expectEnd();
            return SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON");
        } catch (JacksonException e) {
            return malformed(e);
        } catch (SqlException e) {
            return e;
        }
    }

    /** The text of the string that some bytes are. */
    static String string(byte[] data, int from, int to) {
        try (Span span = new Span(data, from, to)) {
            span.parser.nextToken();
            return span.parser.getString();
        } catch (JacksonException e) {
            throw malformed(e);
        }
    }

    JsonParser parser() {
        return parser;
    }

    /** Where the current token starts. */
    int tokenStart() {
        return start + (int) parser.currentTokenLocation().getByteOffset();
    }

    /** Where the parser would go on. */
    int position() {
        return start + (int) parser.currentLocation().getByteOffset();
    }

    /** Passes the value that starts at the current token, and returns where it ends. */
    int skipValue() {
        parser.skipChildren().finishToken();
        return position();
    }

    void expectObject() {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected a JSON object");
        }
    }

    void expectEnd() {
        if (parser.nextToken() != null) {
            throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed JSON: there is more after the first value");
        }
    }

    @Override
    public void close() {
        parser.close();
    }
}
