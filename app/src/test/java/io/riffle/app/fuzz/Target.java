package io.riffle.app.fuzz;

import io.riffle.compaction.parquet.PageTarget;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** A parser, and what must hold of it for any bytes. {@link FuzzTest} tries a few thousand, and {@code bench/run fuzz} has Jazzer search. */
public interface Target {
    Map<String, Supplier<Target>> ALL = new TreeMap<>(Map.<String, Supplier<Target>>of(
            "json", JsonTarget::new,
            "avro", AvroTarget::new,
            "record-batches", RecordBatchTarget::new,
            "parquet-pages", PageTarget::new,
            "text-forms", TextTarget::new,
            "batch-codec", BatchTarget::new));

    /** Sound inputs, and those that have once failed. */
    List<byte[]> seeds();

    /** Takes at least one byte, of which the first chooses among ways to read the rest. Returns whether the parser took them. */
    boolean check(byte[] input);

    static byte[] input(int choice, byte[] rest) {
        byte[] input = new byte[1 + rest.length];
        input[0] = (byte) choice;
        System.arraycopy(rest, 0, input, 1, rest.length);
        return input;
    }
}
