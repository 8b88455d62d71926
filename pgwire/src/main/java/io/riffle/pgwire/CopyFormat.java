package io.riffle.pgwire;

import io.netty.buffer.ByteBuf;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How the rows of a COPY are written.
 *
 * @param header whether the first line has the columns' names
 * @param matches whether those must be the right ones
 */
record CopyFormat(
        Form form, char delimiter, String nullText, char quote, char escape, boolean header, boolean matches) {

    /** What a binary COPY starts with, before its flags. */
    static final String SIGNATURE = "PGCOPY\n\377\r\n\0";

    /** The three that PostgreSQL has. */
    enum Form {
        TEXT,
        CSV,
        BINARY
    }

    static CopyFormat of(Map<String, String> options) {
        String name = options.getOrDefault("format", "text");
        Form form = Stream.of(Form.values())
                .filter(each -> each.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() ->
                        SqlState.INVALID_PARAMETER_VALUE.error("COPY format %s not recognized", TextForm.quote(name)));
        String known = "format|encoding" + (form == Form.BINARY ? "" : "|delimiter|null|header")
                + (form == Form.CSV ? "|quote|escape" : "");
        options.keySet().stream()
                .filter(option -> !option.matches(known))
                .findFirst()
                .ifPresent(option -> {
                    throw SqlState.SYNTAX_ERROR.error(
                            "COPY in the format %s has no option %s", name, TextForm.quote(option));
                });
        if (!options.getOrDefault("encoding", "utf8").matches("(?i)utf-?8")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "COPY in another encoding than UTF8 is not supported; riffle import reads any");
        }
        char quote = character(options, "quote", '"');
        char delimiter = character(options, "delimiter", form == Form.CSV ? ',' : '\t');
        String nullText = options.getOrDefault("null", form == Form.CSV ? "" : "\\N");
        String marks = form == Form.CSV ? "\r\n" + quote : "\r\n\\.abcdefghijklmnopqrstuvwxyz0123456789";
        if (marks.indexOf(delimiter) >= 0
                || nullText.chars().anyMatch(each -> each == delimiter || each == '\r' || each == '\n')) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "COPY could not tell its delimiter or its text for null from other text");
        }
        String header = options.getOrDefault("header", "false");
        boolean matches = header.equalsIgnoreCase("match");
        return new CopyFormat(
                form,
                delimiter,
                nullText,
                quote,
                character(options, "escape", quote),
                matches || (Boolean) TextForm.parse(header, Type.BOOLEAN),
                matches);
    }

    private static char character(Map<String, String> options, String name, char usual) {
        String given = options.getOrDefault(name, String.valueOf(usual));
        if (given.length() != 1 || given.charAt(0) > Byte.MAX_VALUE) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("COPY %s must be a single one-byte character", name);
        }
        return given.charAt(0);
    }

    /** The message that begins a COPY in one direction. */
    void announce(char type, int columns, Replies replies) {
        int code = form == Form.BINARY ? 1 : 0;
        ByteBuf out = replies.begin(type).writeByte(code).writeShort(columns);
        IntStream.range(0, columns).forEach(column -> out.writeShort(code));
    }
}
