package io.riffle.app.importer;

import io.riffle.app.shell.ProgressBar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Turns a file into a {@link Spool}. */
final class Conversion {
    private static final int HEAD_CHARACTERS = 256 << 10;
    private static final Pattern JSON_START =
            Pattern.compile("\\s*+(//.*+\\s*+)*+(\\[\\s*+]|(\\[\\s*+)?\\{\\s*+[\"}])");

    private Conversion() {}

    /** Notes are for what a person should know of a file that is not refused. */
    static void run(
            Path path,
            Dialect dialect,
            List<Target> targets,
            Path directory,
            ProgressBar progress,
            Consumer<String> notes)
            throws IOException {
        TextFile file = new TextFile(path, dialect.encoding, progress, notes);
        String head = file.head(HEAD_CHARACTERS);
        if (head.isBlank() && head.length() < HEAD_CHARACTERS) {
            throw new Refusal("the file is empty");
        }
        boolean json = dialect.format == null
                ? JSON_START.matcher(head).lookingAt() || path.toString().matches("(?i).*\\.(jsonl?|ndjson)(\\.gz)?")
                : dialect.format == Dialect.Format.JSON;
        RowFile source = json
                ? new JsonFile(file, targets, notes)
                : new CsvFile(file, targets, CsvHeader.find(head, targets, dialect, notes));
        Speller speller = new Speller(dialect);
        copy(source, speller, directory);
        if (speller.settle()) {
            copy(source, speller, directory);
        }
    }

    private static void copy(RowFile source, Speller speller, Path directory) throws IOException {
        try (Spool spool = new Spool(directory)) {
            source.copy(speller, spool);
        }
    }
}
