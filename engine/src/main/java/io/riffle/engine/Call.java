package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.type.Kind;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One run of a statement. */
record Call(Prepared prepared, List<? extends @Nullable String> texts, long nowMicros) {

    private static final int VERSION = 1;

    /** For the instance that writes the tables. Takes the statement with the names that it has come to. */
    byte[] toBytes(SqlStatement qualified, Caller caller) {
        ByteWriter out = new ByteWriter(256)
                .writeByte(VERSION)
                .writeText(qualified.text())
                .writeLong(nowMicros);
        out.writeAll(prepared.declared(), kind -> out.writeText(kind.name()));
        out.writeAll(texts, text -> out.writeBytes(text == null ? null : text.getBytes(UTF_8)));
        out.writeText(caller.user()).writeText(caller.database());
        Map<String, String> settings = new TreeMap<>(caller.settings().changed());
        settings.remove("search_path");
        return out.writeAll(
                        settings.entrySet(),
                        each -> out.writeText(each.getKey()).writeText(each.getValue()))
                .toBytes();
    }

    static Map.Entry<Call, Caller> read(byte[] bytes, PreparedTexts texts) {
        ByteReader in = new ByteReader(bytes).expectVersion("another instance's statement", VERSION);
        String sql = in.readText();
        long nowMicros = in.readLong();
        List<Kind> kinds = in.readAll(() -> Kind.valueOf(in.readText()));
        List<@Nullable String> values = new ArrayList<>();
        in.readAll(() -> values.add(Optional.ofNullable(in.readBytes())
                .map(text -> new String(text, UTF_8))
                .orElse(null)));
        Caller caller = new Caller(in.readText(), in.readText(), Access.ALL, Settings.DEFAULT);
        for (int left = in.readInt(); left > 0; left--) {
            caller = caller.with(caller.settings().with(in.readText(), in.readText()));
        }
        return Map.entry(new Call(texts.of(sql, kinds, caller).get(0), values, nowMicros), caller);
    }
}
