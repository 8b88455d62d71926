package io.riffle.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A store whose changes wait until they are written. Of several to one key only the last is. */
public final class PendingStore implements Store {
    private final Store under;
    private final Overlay changes;

    public PendingStore(Store under) {
        this.under = under;
        this.changes = new Overlay(under, new byte[0]);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return changes.get(key);
    }

    @Override
    public void put(byte[] key, byte[] value) {
        changes.put(key, value);
    }

    @Override
    public void delete(byte[] key) {
        changes.delete(key);
    }

    /** As they were last written. */
    @Override
    public List<byte[]> keys(byte[] from, int most) {
        return under.keys(from, most);
    }

    @Override
    public Entries committed() {
        return under.committed();
    }

    public void write() {
        changes.apply();
    }
}
