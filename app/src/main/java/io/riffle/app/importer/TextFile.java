package io.riffle.app.importer;

import io.riffle.app.shell.ProgressBar;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.mozilla.universalchardet.UniversalDetector;

/** A file of text, which may be gzipped. */
final class TextFile {
    private static final int BUFFER = 64 << 10;

    /** On a short file the detector may take one alphabet for another, so it is believed only for these. */
    private static final Pattern BELIEVED = Pattern.compile("US-ASCII|UTF-.*|WINDOWS-1252");

    /** Stands for bytes that are not valid. It is no character, so no text has it. */
    private static final char INVALID = '\uFFFF';

    private final Path path;
    private final ProgressBar progress;
    private final Charset charset;

    TextFile(Path path, @Nullable Charset stated, ProgressBar progress, Consumer<String> notes) throws IOException {
        this.path = path;
        this.progress = progress;
        try (InputStream in = bytes("")) {
            if (HexFormat.of().formatHex(in.readNBytes(4)).matches("504b0304|d0cf11e0|50415231")) {
                throw new Refusal("this is a spreadsheet, an archive or a Parquet file; save it as CSV");
            }
        }
        this.charset = stated != null ? stated : detected(notes);
    }

    private Charset detected(Consumer<String> notes) throws IOException {
        String name;
        try (InputStream in = bytes("checking the encoding")) {
            name = Objects.requireNonNullElse(UniversalDetector.detectCharset(in), "UTF-8");
        }
        if (!BELIEVED.matcher(name).matches()) {
            throw new Refusal("the file is not UTF-8, and may be " + name + "; name its encoding with --encoding");
        }
        if (name.startsWith("WINDOWS")) {
            notes.accept("the file is not UTF-8, and was read as Windows-1252; --encoding names another");
        }
        return Charset.forName(name);
    }

    private InputStream bytes(String doing) throws IOException {
        InputStream in = new BufferedInputStream(
                progress.watch(Files.newInputStream(path), Files.size(path), doing, doing), BUFFER);
        in.mark(2);
        boolean gzipped = in.read() == 0x1f && in.read() == 0x8b;
        in.reset();
        return gzipped ? new GZIPInputStream(in, BUFFER) : in;
    }

    /** The text, without its byte-order mark. Reading it throws a {@link Refusal} at bytes that are no text. */
    Reader open() throws IOException {
        CharsetDecoder decoder = charset.newDecoder()
                .replaceWith(String.valueOf(INVALID))
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE);
        BufferedReader reader =
                new BufferedReader(new Checked(new InputStreamReader(bytes("reading"), decoder)), BUFFER);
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

    /** Counts lines, to say where the bytes are not text. Zeros in the first line are those of UTF-16 without its mark. */
    private final class Checked extends FilterReader {
        private long line = 1;
        private char last;

        Checked(Reader in) {
            super(in);
        }

        @Override
        public int read(char[] characters, int from, int length) throws IOException {
            int count = in.read(characters, from, length);
            for (int at = from; at < from + count; at++) {
                char next = characters[at];
                if (next == INVALID || (next == 0 && line == 1)) {
                    throw Refusal.at(
                            line,
                            "the bytes are not %s text; mend them, or name the file's encoding with --encoding",
                            charset);
                }
                line += next == '\r' || (next == '\n' && last != '\r') ? 1 : 0;
                last = next;
            }
            return count;
        }
    }
}
