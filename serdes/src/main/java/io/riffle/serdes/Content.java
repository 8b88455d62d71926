package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.plan.ErrorRows;
import io.riffle.serdes.row.Header;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A message's key, value and headers, as an error keeps them.
 *
 * <pre>
 * content = key:bytes value:bytes n (name:text value:bytes)*
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent")
public record Content(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
    public static final Content NONE = new Content(null, null, List.of());

    public static Content of(Messages.Plain message) {
        return new Content(message.key(), message.value(), message.headers());
    }

    /** That of one of some {@link ErrorRows}, if it is kept. */
    public static Optional<Content> of(Batch errors, int row) {
        return Optional.ofNullable(ErrorRows.content(errors, row))
                .map(ByteReader::new)
                .map(in -> new Content(in.readBytes(), in.readBytes(), Header.read(in)));
    }

    byte[] toBytes() {
        return Header.write(headers, new ByteWriter(256).writeBytes(key).writeBytes(value))
                .toBytes();
    }
}
