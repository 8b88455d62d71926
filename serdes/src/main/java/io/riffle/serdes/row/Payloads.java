package io.riffle.serdes.row;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The keys or the values of some messages. Each lies in one array, and is followed there by a line feed. */
public interface Payloads {
    byte[] data();

    int size();

    int start(int message);

    /** Negative if the message has none. */
    int end(int message);

    /** The header in which a serializer has put the schema's id, if it has. */
    byte @Nullable [] schemaHeader(int message);

    /** Where a registry has their schemas, unless the producer chose another name. */
    String subject();

    /** A single one that is no message's. */
    static Payloads of(byte[] bytes) {
        byte[] data = Arrays.copyOf(bytes, bytes.length + 1);
        data[bytes.length] = '\n';
        return new Payloads() {
            @Override
            public byte[] data() {
                return data;
            }

            @Override
            public int size() {
                return 1;
            }

            @Override
            public int start(int message) {
                return 0;
            }

            @Override
            public int end(int message) {
                return bytes.length;
            }

            @Override
            public byte @Nullable [] schemaHeader(int message) {
                return null;
            }

            @Override
            public String subject() {
                return "";
            }
        };
    }
}
