package io.riffle.app.importer;

import static java.util.Objects.requireNonNull;

import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;
import org.jspecify.annotations.Nullable;

/** The records of CSV that are not empty. A field that is empty and not in quotes is null, and one not in quotes is trimmed. */
final class CsvRecords implements AutoCloseable {
    private static final int MAX_RECORD_CHARACTERS = 8 << 20;

    /** A record and the line at which it starts. */
    record Row(long line, List<@Nullable String> fields) {
        /** How many fields there are up to the last that is not empty. */
        int filled() {
            int count = fields.size();
            while (count > 0 && text(count - 1).isEmpty()) {
                count--;
            }
            return count;
        }

        String text(int field) {
            return Objects.requireNonNullElse(fields.get(field), "");
        }
    }

    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private long line;
    private long charactersOfRecord;

    CsvRecords(Reader text, char separator) throws IOException {
        // The parser would take all the rest of a file into memory in search of a closing quote.
        Reader bounded = new FilterReader(text) {
            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                int count = super.read(buffer, offset, length);
                charactersOfRecord += count;
                if (charactersOfRecord > MAX_RECORD_CHARACTERS) {
                    throw Refusal.at(
                            line,
                            "the row has over %s million characters; a quote may not be closed",
                            MAX_RECORD_CHARACTERS >> 20);
                }
                return count;
            }
        };
        parser = CSVFormat.RFC4180
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(true)
                .setQuoteMode(QuoteMode.ALL_NON_NULL)
                .get()
                .parse(bounded);
        records = parser.iterator();
    }

    /** Null at the end. */
    @Nullable
    Row next() throws IOException {
        try {
            while (true) {
                line = parser.getCurrentLineNumber() + 1;
                charactersOfRecord = 0;
                if (!records.hasNext()) {
                    return null;
                }
                Row row = new Row(line, Arrays.asList(records.next().values()));
                if (row.filled() > 0) {
                    return row;
                }
            }
        } catch (UncheckedIOException e) {
            if (e.getCause() instanceof CSVException) {
                throw Refusal.at(
                        line,
                        "a quote is not closed, or text follows a closing quote; within quotes, write a quote as two");
            }
            throw requireNonNull(e.getCause());
        }
    }

    @Override
    public void close() throws IOException {
        parser.close();
    }
}
