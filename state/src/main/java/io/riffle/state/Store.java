package io.riffle.state;

import java.util.List;

/** The entries of one task, which change in transactions. */
public interface Store extends Entries.Writable {
    /** The first keys from one on, in the order of their unsigned bytes. */
    List<byte[]> keys(byte[] from, int most);

    /** The entries as of the last commit, for any thread. */
    Entries committed();
}
