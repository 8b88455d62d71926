package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BIGINT;
import static io.riffle.core.type.Kind.BYTEA;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.TEXT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;

/** Digests, and bytes as text. */
final class EncodingFunctions {
    private static final int BASE64_LINE_LENGTH = 76;

    private EncodingFunctions() {}

    static void defineIn(Functions all) {
        all.define("md5", TEXT, TEXT)
                .onValues(values ->
                        HexFormat.of().formatHex(digest("MD5", values.text(0).getBytes(UTF_8))));
        all.define("md5", TEXT, BYTEA)
                .onValues(values -> HexFormat.of().formatHex(digest("MD5", (byte[]) values.get(0))));
        all.define("sha256", BYTEA, BYTEA).onValues(values -> digest("SHA-256", (byte[]) values.get(0)));
        all.define("to_hex", TEXT, INTEGER).onValues(values -> Integer.toHexString((int) values.integer(0)));
        all.define("to_hex", TEXT, BIGINT).onValues(values -> Long.toHexString(values.integer(0)));
        all.define("encode", TEXT, BYTEA, TEXT).onValues(values -> encode((byte[]) values.get(0), values.text(1)));
        all.define("decode", BYTEA, TEXT, TEXT).partial().onValues(values -> decode(values.text(0), values.text(1)));
        all.define("convert_to", BYTEA, TEXT, TEXT)
                .onValues(values -> values.text(0).getBytes(charset(values.text(1))));
        all.define("convert_from", TEXT, BYTEA, TEXT)
                .partial()
                .onValues(values -> text((byte[]) values.get(0), charset(values.text(1))));
    }

    private static byte[] digest(String algorithm, byte[] bytes) {
        try {
            return MessageDigest.getInstance(algorithm).digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw SqlState.FEATURE_NOT_SUPPORTED
                    .error("this Java runtime has no %s", algorithm)
                    .causedBy(e);
        }
    }

    /** Bytes that are ASCII stand for themselves, and others are a backslash and three octal digits. */
    private static String escaped(byte[] bytes) {
        StringBuilder text = new StringBuilder(bytes.length);
        for (byte each : bytes) {
            if (each > 0) {
                text.append(each == '\\' ? "\\" : "").append((char) each);
            } else {
                text.append('\\').append(Integer.toOctalString(0x200 | (each & 0xFF)), 1, 4);
            }
        }
        return text.toString();
    }

    private static String encode(byte[] bytes, String format) {
        if (format.equalsIgnoreCase("escape")) {
            return escaped(bytes);
        }
        if (isHex(format)) {
            return HexFormat.of().formatHex(bytes);
        }
        String lines =
                Base64.getMimeEncoder(BASE64_LINE_LENGTH, new byte[] {'\n'}).encodeToString(bytes);
        return bytes.length > 0 && bytes.length % (BASE64_LINE_LENGTH / 4 * 3) == 0 ? lines + "\n" : lines;
    }

    private static byte[] decode(String text, String format) {
        String bare = text.replaceAll("[ \t\r\n]", "");
        try {
            if (isHex(format)) {
                return HexFormat.of().parseHex(bare);
            }
            if (bare.length() % 4 == 0) {
                return Base64.getDecoder().decode(bare);
            }
            throw new IllegalArgumentException("the padding is missing");
        } catch (IllegalArgumentException e) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("invalid %s data: %s", format, TextForm.quote(text));
        }
    }

    private static boolean isHex(String format) {
        if (!format.equalsIgnoreCase("hex") && !format.equalsIgnoreCase("base64")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "encoding %s is not supported; use hex or base64", TextForm.quote(format));
        }
        return format.equalsIgnoreCase("hex");
    }

    private static Charset charset(String name) {
        if (!name.matches("(?i)utf-?8")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("encoding %s is not supported; use UTF8", TextForm.quote(name));
        }
        return UTF_8;
    }

    private static String text(byte[] bytes, Charset charset) {
        String text = new String(bytes, charset);
        if (text.indexOf(0) >= 0 || !Arrays.equals(text.getBytes(charset), bytes)) {
            throw SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("invalid byte sequence for encoding \"UTF8\"");
        }
        return text;
    }
}
