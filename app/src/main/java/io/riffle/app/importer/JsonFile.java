package io.riffle.app.importer;

import io.riffle.core.type.TextForm;
import java.io.IOException;
import java.io.Reader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/** Objects one after another, or in an array. */
final class JsonFile implements RowFile {
    private static final int MAX_NAMES = 10_000;
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(
                    JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
                    JsonReadFeature.ALLOW_JAVA_COMMENTS,
                    JsonReadFeature.ALLOW_TRAILING_COMMA)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNumberLength(150_000)
                    .maxNestingDepth(400)
                    .build())
            .build();

    private final TextFile file;
    private final List<Target> targets;
    private final Consumer<String> notes;
    private final Map<String, Integer> columnOfName = new HashMap<>();
    private boolean notedExtra;

    JsonFile(TextFile file, List<Target> targets, Consumer<String> notes) {
        this.file = file;
        this.targets = targets;
        this.notes = notes;
    }

    @Override
    public void copy(Speller speller, Spool spool) throws IOException {
        try (Reader reader = file.open();
                JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), reader)) {
            long line = 0;
            try {
                for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
                    line = in.currentTokenLocation().getLineNr();
                    if (token == JsonToken.START_OBJECT) {
                        copyRow(in, line, speller, spool.startRow(line));
                    } else if (token != JsonToken.END_ARRAY
                            && (token != JsonToken.START_ARRAY
                                    || in.streamReadContext().getNestingDepth() > 1)) {
                        throw Refusal.at(line, "expected a JSON object; for CSV, use --format csv");
                    }
                    line = 0;
                }
            } catch (StreamReadException | StreamConstraintsException e) {
                throw Refusal.at(
                        line > 0 ? line : in.currentLocation().getLineNr(),
                        "malformed JSON: %s",
                        e.getOriginalMessage().replaceFirst(" \\((start marker|for \\w+ starting) at .*", ""));
            }
        }
    }

    private void copyRow(JsonParser in, long line, Speller speller, JsonGenerator out) {
        boolean anyColumn = false;
        for (String name = in.nextName(); name != null; name = in.nextName()) {
            int column = columnOf(name, line);
            JsonToken token = in.nextToken();
            anyColumn |= column >= 0;
            if (column < 0) {
                in.skipChildren();
                continue;
            }
            Target target = targets.get(column);
            out.writeName(target.name());
            boolean spelt = token == JsonToken.VALUE_STRING
                    ? target.spelling() != Target.Spelling.JSON
                    : token.isNumeric() && target.spelling() == Target.Spelling.DATE;
            if (spelt) {
                out.writeString(speller.spell(line, target, in.getString(), true));
            } else {
                copyValue(in, out);
            }
        }
        if (!anyColumn) {
            throw Refusal.at(line, "the object has none of the table's columns");
        }
        out.writeEndObject();
    }

    private int columnOf(String name, long line) {
        if (columnOfName.size() > MAX_NAMES) {
            columnOfName.clear();
        }
        int column = columnOfName.computeIfAbsent(name, unused -> Target.find(targets, name));
        if (column < 0 && !notedExtra) {
            notedExtra = true;
            notes.accept(
                    "properties that are no column were left out, first " + TextForm.quote(name) + " on line " + line);
        }
        return column;
    }

    /** Numbers keep their digits. */
    private static void copyValue(JsonParser in, JsonGenerator out) {
        for (int depth = 0; ; in.nextToken()) {
            JsonToken token = in.currentToken();
            if (token.isNumeric()) {
                out.writeNumber(in.getString());
            } else {
                out.copyCurrentEvent(in);
            }
            depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            if (depth == 0) {
                return;
            }
        }
    }
}
