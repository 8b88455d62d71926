package io.riffle.app.importer;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.Jsonb;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** The rows of CSV below its header. */
record CsvFile(TextFile file, List<Target> targets, CsvHeader header) implements RowFile {
    @Override
    public void copy(Speller speller, Spool spool) throws IOException {
        try (CsvRecords records = new CsvRecords(file.open(), header.separator())) {
            for (CsvRecords.Row row = records.next(); row != null; row = records.next()) {
                if (row.line() > header.line()) {
                    copyRow(row, speller, spool.startRow(row.line()));
                }
            }
        }
    }

    private void copyRow(CsvRecords.Row row, Speller speller, JsonGenerator out) {
        int width = header.columns().size();
        if (row.fields().size() < width || row.filled() > width) {
            throw Refusal.at(
                    row.line(),
                    "expected %s fields but found %s; put a value that holds the separator in quotes, or name another with --separator",
                    width,
                    row.fields().size());
        }
        for (int field = 0; field < width; field++) {
            String written = row.fields().get(field);
            if (header.columns().get(field) >= 0 && written != null && !(written.isEmpty() && header.quotesAll())) {
                Target target = targets.get(header.columns().get(field));
                // Where fields end in semicolons, numbers mostly have a decimal comma.
                write(out, row.line(), target, speller.spell(row.line(), target, written, header.separator() != ';'));
            }
        }
        out.writeEndObject();
    }

    private static void write(JsonGenerator out, long line, Target target, @Nullable String text) {
        out.writeName(target.name());
        if (text == null
                || !(target.spelling() == Target.Spelling.JSON
                        || (target.spelling() == Target.Spelling.ARRAY && text.startsWith("[")))) {
            out.writeString(text);
            return;
        }
        try {
            out.writeRawValue(Jsonb.parse(text).toString());
        } catch (SqlException e) {
            throw Refusal.at(line, "column \"%s\": %s", target.name(), e.detail());
        }
    }
}
