package io.riffle.state;

import io.riffle.core.batch.Allowance;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The entries that start with a prefix, with changes that are held back until they are applied. */
public final class Overlay implements Entries.Writable {
    private final Entries.Writable under;
    private final byte[] prefix;
    private final Map<ByteBuffer, byte @Nullable []> changes = new LinkedHashMap<>();
    private long bytes;

    public Overlay(Entries.Writable under, byte[] prefix) {
        this.under = under;
        this.prefix = prefix;
    }

    public static byte[] prefixed(byte[] prefix, byte[] key) {
        byte[] whole = Arrays.copyOf(prefix, prefix.length + key.length);
        System.arraycopy(key, 0, whole, prefix.length, key.length);
        return whole;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        ByteBuffer wrapped = ByteBuffer.wrap(key);
        return changes.containsKey(wrapped) ? changes.get(wrapped) : under.get(prefixed(prefix, key));
    }

    @Override
    public void put(byte[] key, byte[] value) {
        bytes += value.length;
        // A slice holds its values several times as it works on them, and only once here.
        Allowance.claim(bytes / 2);
        change(key, value);
    }

    @Override
    public void delete(byte[] key) {
        change(key, null);
    }

    /** Changes are applied in the order of the last to each key, so that a manifest follows the chunks that it names. */
    private void change(byte[] key, byte @Nullable [] value) {
        ByteBuffer wrapped = ByteBuffer.wrap(key);
        changes.remove(wrapped);
        changes.put(wrapped, value);
    }

    /** Returns whether there was anything to apply. */
    public boolean apply() {
        boolean any = !changes.isEmpty();
        changes.forEach((key, value) -> {
            if (value == null) {
                under.delete(prefixed(prefix, key.array()));
            } else {
                under.put(prefixed(prefix, key.array()), value);
            }
        });
        discard();
        return any;
    }

    public void discard() {
        changes.clear();
        bytes = 0;
    }
}
