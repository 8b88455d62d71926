package io.riffle.sql.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what is between the quotes of {@code E'...'}. Octal and hexadecimal escapes are bytes of the text's UTF-8. */
final class EscapeString {
    private static final Pattern PIECE = Pattern.compile(
            "(?<plain>[^\\\\']++)|''|\\\\(?:(?<octal>[0-7]{1,3})|x(?<hex>\\p{XDigit}{1,2})"
                    + "|(?<unicode>u\\p{XDigit}{4}|U\\p{XDigit}{8})|(?<other>.))",
            Pattern.DOTALL);

    private EscapeString() {}

    static String unescape(String written) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Matcher piece = PIECE.matcher(written); piece.find(); ) {
            if (piece.group("octal") != null) {
                bytes.write(Integer.parseInt(piece.group("octal"), 8));
            } else if (piece.group("hex") != null) {
                bytes.write(Integer.parseInt(piece.group("hex"), 16));
            } else {
                bytes.writeBytes(characters(piece).getBytes(UTF_8));
            }
        }
        try {
            String text = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(bytes.toByteArray()))
                    .toString();
            if (text.indexOf(0) >= 0) {
                throw SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("a text cannot hold the character 0");
            }
            return text;
        } catch (CharacterCodingException e) {
            throw SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("the escaped bytes of this string are not UTF-8");
        }
    }

    private static String characters(Matcher piece) {
        if (piece.group("unicode") != null) {
            return Character.toString(codePoint(piece));
        }
        String other = piece.group("other");
        if (other == null) {
            return piece.group("plain") == null ? "'" : piece.group();
        }
        return switch (other) {
            case "b" -> "\b";
            case "f" -> "\f";
            case "n" -> "\n";
            case "r" -> "\r";
            case "t" -> "\t";
            case "u", "U" ->
                throw SqlState.INVALID_ESCAPE_SEQUENCE.error(
                        "invalid Unicode escape: it takes four hexadecimal digits after u, or eight after U");
            default -> other;
        };
    }

    /** The first half of a surrogate pair takes the next piece with it. */
    private static int codePoint(Matcher piece) {
        int first = unicodeValue(piece);
        if (Character.getType(first) != Character.SURROGATE) {
            return first;
        }
        int second = piece.find() && piece.group("unicode") != null ? unicodeValue(piece) : 0;
        if (!Character.isBmpCodePoint(second) || !Character.isSurrogatePair((char) first, (char) second)) {
            throw invalid("surrogate pair");
        }
        return Character.toCodePoint((char) first, (char) second);
    }

    private static int unicodeValue(Matcher piece) {
        int value = Integer.parseUnsignedInt(piece.group("unicode").substring(1), 16);
        if (!Character.isValidCodePoint(value)) {
            throw invalid("escape value");
        }
        return value;
    }

    private static SqlException invalid(String what) {
        return SqlState.INVALID_ESCAPE_SEQUENCE.error("invalid Unicode %s", what);
    }
}
