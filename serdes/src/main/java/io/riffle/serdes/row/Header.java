package io.riffle.serdes.row;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A header of a message. */
public record Header(String name, byte @Nullable [] value) {
    /** Writes them as a record of Kafka's has them. */
    public static ByteWriter write(List<Header> headers, ByteWriter out) {
        return out.writeAll(headers, header -> out.writeText(header.name).writeBytes(header.value));
    }

    public static List<Header> read(ByteReader in) {
        return in.readAll(() -> new Header(in.readText(), in.readBytes()));
    }
}
