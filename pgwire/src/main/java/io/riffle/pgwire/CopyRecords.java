package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Cuts the bytes of a COPY FROM, in whatever pieces they come, into records of fields. */
final class CopyRecords {

    private static final int MAX_RECORD_BYTES = 32 << 20;
    private static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

    private final CopyFormat format;
    private final ByteBuf pending = Unpooled.buffer();
    private boolean hasBegun;
    private boolean hasEnded;
    private long nextLine = 1;
    private long line = 1;

    /** How far the search for the end of a line has got, and what it has found so far. */
    private int scanned;

    private boolean isQuoted;
    private boolean followsReturn;

    CopyRecords(CopyFormat format) {
        this.format = format;
    }

    /** Where the last record began, or the one that cannot be read. */
    long line() {
        return line;
    }

    void add(ByteBuffer bytes) {
        if (pending.discardSomeReadBytes().readableBytes() > MAX_RECORD_BYTES) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("a row may have at most %s MB", MAX_RECORD_BYTES >> 20);
        }
        pending.writeBytes(bytes);
    }

    /** Null unless a whole record is there. Takes whether no more bytes will come. */
    @Nullable
    List<@Nullable ByteBuffer> next(boolean isAll) {
        if (hasEnded) {
            if (pending.toString(UTF_8).isBlank()) {
                return null;
            }
            throw bad("there is data after the end-of-copy marker");
        }
        List<@Nullable ByteBuffer> record = format.form() == CopyFormat.Form.BINARY ? nextBinary() : nextLine(isAll);
        if (record == null
                && isAll
                && !hasEnded
                && (pending.isReadable() || (format.form() == CopyFormat.Form.BINARY && !hasBegun))) {
            throw bad("unexpected end of data");
        }
        return record;
    }

    static SqlException bad(String why) {
        return SqlState.BAD_COPY_FILE_FORMAT.error("%s", why);
    }

    private @Nullable List<@Nullable ByteBuffer> nextBinary() {
        line = nextLine;
        int signature = CopyFormat.SIGNATURE.length();
        int at = pending.readerIndex();
        if (!hasBegun) {
            if (pending.readableBytes() < signature + Long.BYTES) {
                return null;
            }
            if (!pending.toString(at, signature, StandardCharsets.ISO_8859_1).equals(CopyFormat.SIGNATURE)
                    || pending.getLong(at + signature) != 0) {
                throw bad("COPY file signature not recognized");
            }
            at = pending.skipBytes(signature + Long.BYTES).readerIndex();
            hasBegun = true;
        }
        if (pending.readableBytes() < Short.BYTES) {
            return null;
        }
        int count = pending.getShort(at);
        at += Short.BYTES;
        List<@Nullable ByteBuffer> fields = new ArrayList<>();
        while (fields.size() < count) {
            int length = pending.writerIndex() - at < Integer.BYTES ? Integer.MAX_VALUE : pending.getInt(at);
            at += Integer.BYTES;
            if (length < -1) {
                throw bad("invalid field size");
            }
            if (length > pending.writerIndex() - at) {
                return null;
            }
            fields.add(length < 0 ? null : pending.nioBuffer(at, length));
            at += Math.max(0, length);
        }
        pending.readerIndex(at);
        nextLine++;
        hasEnded = count == -1;
        return hasEnded ? next(false) : fields;
    }

    private @Nullable List<@Nullable ByteBuffer> nextLine(boolean isAll) {
        if (!hasBegun && (pending.readableBytes() >= BYTE_ORDER_MARK.length || isAll)) {
            hasBegun = true;
            boolean isMarked = ByteBufUtil.equals(
                    pending, pending.readerIndex(), Unpooled.wrappedBuffer(BYTE_ORDER_MARK), 0, BYTE_ORDER_MARK.length);
            pending.skipBytes(isMarked ? BYTE_ORDER_MARK.length : 0);
        }
        if (followsReturn && pending.isReadable()) {
            pending.skipBytes(pending.getByte(pending.readerIndex()) == '\n' ? 1 : 0);
            followsReturn = false;
        }
        line = nextLine;
        boolean isWhole = hasBegun && scan(isAll);
        if (!isWhole && !(isAll && pending.isReadable())) {
            return null;
        }
        if (isQuoted) {
            throw bad("unterminated CSV quoted field");
        }
        byte[] text = new byte[Math.min(scanned, pending.readableBytes())];
        pending.readBytes(text);
        followsReturn = isWhole && pending.readByte() == '\r';
        scanned = 0;
        nextLine += 1
                + IntStream.range(0, text.length).filter(at -> text[at] == '\n').count();
        hasEnded = Arrays.equals(text, new byte[] {'\\', '.'});
        return hasEnded ? next(false) : fields(text);
    }

    /** Returns whether it has reached the end of a line. */
    private boolean scan(boolean isAll) {
        boolean isCsv = format.form() == CopyFormat.Form.CSV;
        for (int start = pending.readerIndex(); scanned < pending.readableBytes(); scanned++) {
            byte next = pending.getByte(start + scanned);
            if (isCsv ? isQuoted && next == format.escape() && next != format.quote() : next == '\\') {
                if (scanned + 1 == pending.readableBytes() && !isAll) {
                    return false;
                }
                scanned++;
            } else if (isCsv && next == format.quote()) {
                isQuoted = !isQuoted;
            } else if (!isQuoted && (next == '\n' || next == '\r')) {
                return true;
            }
        }
        return false;
    }

    private List<@Nullable ByteBuffer> fields(byte[] text) {
        List<@Nullable ByteBuffer> fields = new ArrayList<>();
        byte[] nullText = format.nullText().getBytes(UTF_8);
        ByteBuffer in = ByteBuffer.wrap(text);
        ByteBuffer out = ByteBuffer.allocate(text.length);
        while (true) {
            int from = in.position();
            int start = out.position();
            while (in.hasRemaining() && text[in.position()] != format.delimiter()) {
                byte next = in.get();
                if (format.form() == CopyFormat.Form.CSV && next == format.quote()) {
                    unquote(in, out);
                } else {
                    out.put(
                            format.form() == CopyFormat.Form.TEXT && next == '\\' && in.hasRemaining()
                                    ? unescape(in)
                                    : next);
                }
            }
            fields.add(
                    Arrays.equals(text, from, in.position(), nullText, 0, nullText.length)
                            ? null
                            : out.slice(start, out.position() - start));
            if (!in.hasRemaining()) {
                return fields;
            }
            in.get();
        }
    }

    private void unquote(ByteBuffer in, ByteBuffer out) {
        while (in.hasRemaining()) {
            byte next = in.get();
            int following = in.hasRemaining() ? in.get(in.position()) : -1;
            if (next == format.escape() && (following == format.quote() || following == format.escape())) {
                out.put(in.get());
            } else if (next == format.quote()) {
                return;
            } else {
                out.put(next);
            }
        }
    }

    /** Takes what follows a backslash: up to three octal digits, an x and up to two hexadecimal ones, or one character. */
    private static byte unescape(ByteBuffer in) {
        byte first = in.get();
        boolean isHex = first == 'x' && in.hasRemaining() && Character.digit(in.get(in.position()), 16) >= 0;
        int radix = isHex ? 16 : 8;
        int value = isHex ? 0 : Character.digit(first, radix);
        if (value < 0) {
            return (byte) CopyOut.unescaped(first);
        }
        for (int more = 0;
                more < 2 && in.hasRemaining() && Character.digit(in.get(in.position()), radix) >= 0;
                more++) {
            value = value * radix + Character.digit(in.get(), radix);
        }
        return (byte) value;
    }
}
