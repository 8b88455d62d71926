package io.riffle.state;

import io.riffle.core.batch.Parts;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stores values as {@link Parts}, so that no message of the changelog is larger than a broker takes by default. */
public record StoreInParts(Store under) implements Store {
    @Override
    public byte @Nullable [] get(byte[] key) {
        return read(under, key);
    }

    private static byte @Nullable [] read(Entries entries, byte[] key) {
        return Parts.join(index -> entries.get(Parts.key(key, index)));
    }

    @Override
    public void put(byte[] key, byte[] value) {
        List<byte[]> parts = Parts.of(value);
        for (int index = 0; index < parts.size(); index++) {
            under.put(Parts.key(key, index), parts.get(index));
        }
        deleteFrom(key, parts.size());
    }

    @Override
    public void delete(byte[] key) {
        under.delete(key);
        deleteFrom(key, 1);
    }

    private void deleteFrom(byte[] key, int first) {
        for (int index = first; under.get(Parts.key(key, index)) != null; index++) {
            under.delete(Parts.key(key, index));
        }
    }

    /** Those of later parts are among them. */
    @Override
    public List<byte[]> keys(byte[] from, int most) {
        return under.keys(from, most);
    }

    /** A large value that is replaced while it is read is missing. Its first part is replaced first, which shows that. */
    @Override
    public Entries committed() {
        Entries committed = under.committed();
        return key -> {
            byte[] value = read(committed, key);
            return value == null
                            || value.length < Parts.BYTES
                            || Arrays.equals(committed.get(key), Arrays.copyOf(value, Parts.BYTES))
                    ? value
                    : null;
        };
    }
}
