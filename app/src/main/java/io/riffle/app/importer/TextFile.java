package io.riffle.app.importer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** A file of text, which may be gzipped, in an encoding in which all of it has been found valid. */
final class TextFile {
    private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");
    private static final int BUFFER = 64 << 10;

    /** Western European words seldom have this many letters beyond ASCII in a row; those of other scripts do. */
    private static final int FOREIGN_RUN = 4;

    /**
     * What decoding a file has found.
     *
     * @param badLine the first line with bytes that are not valid, or 0
     * @param beyondAscii whether there were valid characters beyond ASCII
     * @param foreignLine the first line that does not look Western European, or 0
     */
    private record Scan(long badLine, boolean beyondAscii, long foreignLine) {}

    private final Path path;
    private final ProgressBar progress;
    private final Charset charset;

    TextFile(Path path, @Nullable Charset stated, ProgressBar progress, Consumer<String> notes) throws IOException {
        this.path = path;
        this.progress = progress;
        Optional<Charset> known = stated == null ? marked() : Optional.of(stated);
        Scan scan = scan(known.orElse(UTF_8));
        if (scan.badLine() == 0) {
            charset = known.orElse(UTF_8);
            return;
        }
        Scan western = known.isPresent() || scan.beyondAscii() ? scan : scan(WINDOWS_1252);
        if (western.badLine() > 0 || western.foreignLine() > 0) {
            throw Refusal.at(
                    scan.badLine(),
                    "the bytes are not %s text; mend them, or name the file's encoding with --encoding",
                    known.orElse(UTF_8));
        }
        charset = WINDOWS_1252;
        notes.accept("the file is not UTF-8, and was read as Windows-1252; --encoding names another");
    }

    /** The encoding that a byte-order mark gives, or the zeros of UTF-16 without one. */
    private Optional<Charset> marked() throws IOException {
        String start;
        try (InputStream in = bytes("")) {
            start = HexFormat.of().formatHex(in.readNBytes(4));
        }
        if (start.equals("504b0304") || start.equals("d0cf11e0") || start.equals("50415231")) {
            throw new Refusal("this is a spreadsheet, an archive or a Parquet file; save it as CSV");
        }
        return Optional.ofNullable(
                start.startsWith("efbbbf")
                        ? UTF_8
                        : start.equals("fffe0000") || start.equals("0000feff")
                                ? Charset.forName("UTF-32")
                                : start.matches("fffe.*|..00..00")
                                        ? StandardCharsets.UTF_16LE
                                        : start.matches("feff.*|00..00..") ? StandardCharsets.UTF_16BE : null);
    }

    private Scan scan(Charset candidate) throws IOException {
        CharsetDecoder decoder = candidate.newDecoder();
        ByteBuffer bytes = ByteBuffer.allocate(BUFFER);
        CharBuffer characters = CharBuffer.allocate(BUFFER);
        long line = 1;
        long foreignLine = 0;
        boolean beyondAscii = false;
        int run = 0;
        char last = 0;
        try (InputStream in = bytes("checking the encoding")) {
            for (boolean more = true; more || bytes.position() > 0; ) {
                int count = in.read(bytes.array(), bytes.position(), bytes.remaining());
                more = count >= 0;
                CoderResult result = decoder.decode(
                        bytes.position(bytes.position() + Math.max(0, count)).flip(), characters.clear(), !more);
                for (int at = 0; at < characters.position(); at++) {
                    char next = characters.get(at);
                    line += next == '\r' || (next == '\n' && last != '\r') ? 1 : 0;
                    last = next;
                    run = next < 0x80 ? 0 : run + 1;
                    beyondAscii |= run > 0;
                    foreignLine = foreignLine == 0 && run >= FOREIGN_RUN ? line : foreignLine;
                }
                if (result.isError()) {
                    return new Scan(line, beyondAscii || isUtf8Later(bytes, in), foreignLine);
                }
                bytes.compact();
            }
        }
        return new Scan(0, beyondAscii, foreignLine);
    }

    /** Whether the rest of a file has UTF-8 beyond ASCII, which would be garbled if it were read as anything else. */
    private static boolean isUtf8Later(ByteBuffer unread, InputStream rest) throws IOException {
        Reader reader = new InputStreamReader(
                new SequenceInputStream(
                        new ByteArrayInputStream(unread.array(), unread.position(), unread.remaining()), rest),
                UTF_8);
        char[] characters = new char[BUFFER];
        long valid = 0;
        long invalid = 0;
        for (int count = reader.read(characters); count >= 0; count = reader.read(characters)) {
            for (int at = 0; at < count; at++) {
                invalid += characters[at] == '\uFFFD' ? 1 : 0;
                valid += characters[at] >= 0x80 && characters[at] != '\uFFFD' ? 1 : 0;
            }
        }
        // Two letters of Windows-1252 make valid UTF-8 by chance now and then.
        return valid * 100 > invalid;
    }

    private InputStream bytes(String doing) throws IOException {
        InputStream in = new BufferedInputStream(
                progress.watch(Files.newInputStream(path), Files.size(path), doing, doing), BUFFER);
        in.mark(2);
        boolean gzipped = in.read() == 0x1f && in.read() == 0x8b;
        in.reset();
        return gzipped ? new GZIPInputStream(in, BUFFER) : in;
    }

    /** The text, without its byte-order mark. */
    Reader open() throws IOException {
        BufferedReader reader =
                new BufferedReader(new InputStreamReader(bytes("reading"), charset.newDecoder()), BUFFER);
        reader.mark(1);
        if (reader.read() != '\uFEFF') {
            reader.reset();
        }
        return reader;
    }

    /** The start of the text. */
    String head(int maxCharacters) throws IOException {
        CharBuffer head = CharBuffer.allocate(maxCharacters);
        try (Reader reader = open()) {
            while (head.hasRemaining() && reader.read(head) >= 0) {
                // It reads into the buffer.
            }
        }
        return head.flip().toString();
    }
}
