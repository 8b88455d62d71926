package io.riffle.engine.status;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Hashing;
import io.riffle.core.plan.ErrorRows;
import io.riffle.topology.read.Lease;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/**
 * The errors of a plan that somebody has seen. The catalog keeps this with the plan's entry, so it must be small however many there are.
 *
 * <p>The errors of messages are seen up to an offset, for each code and partition. Those of expressions have no order, and are known by
 * a hash. Where very many of those are seen, only some bits of that are kept, and a new one goes unnoticed if one with the same bits
 * has gone.
 *
 * <pre>
 * acknowledged = version:byte mask n (group offset count)* n (hash count)*       in Base64
 * </pre>
 */
public final class Acknowledged {
    /** The option of an entry that holds it. */
    public static final String OPTION = "acknowledged errors";

    private static final int VERSION = 1;
    private static final int MOST_HASHES = 4096;

    /** The last offset among the errors of one {@linkplain ErrorRows#groups group}, and how many those were. */
    private record Seen(long offset, long count) {
        static final Seen NONE = new Seen(-1, 0);

        Seen plus(Seen other) {
            return new Seen(Math.max(offset, other.offset), count + other.count);
        }
    }

    private final Map<Long, Seen> ofMessages = new TreeMap<>();
    private Map<Long, Long> ofExpressions = new TreeMap<>();
    private long mask = -1;

    private Acknowledged() {}

    /** What the options of an entry say. */
    public static Acknowledged in(Map<String, String> options) {
        Acknowledged read = new Acknowledged();
        String text = options.get(OPTION);
        if (text != null) {
            ByteReader in =
                    new ByteReader(Base64.getDecoder().decode(text)).expectVersion("acknowledged errors", VERSION);
            read.mask = in.readLong();
            in.readAll(() -> read.ofMessages.put(in.readLong(), new Seen(in.readLong(), in.readLong())));
            in.readAll(() -> read.ofExpressions.put(in.readLong(), in.readLong()));
        }
        return read;
    }

    /** All errors of an epoch. */
    public static Acknowledged all(Lease lease) {
        Acknowledged seen = new Acknowledged();
        lease.scan(Lease.Part.ERRORS, Batch.EMPTY, seen::add);
        return seen;
    }

    /** Those errors of an epoch that this has, or that are among those seen in a plan which it imports, in any number of copies. */
    public Acknowledged andThoseOf(Acknowledged below, Lease lease) {
        Acknowledged seen = new Acknowledged();
        lease.scan(Lease.Part.ERRORS, Batch.EMPTY, errors -> {
            IntPredicate isBelow = below.among(errors.prefix(errors.columns().size()));
            seen.add(errors.filter(among(errors).or(isBelow)));
        });
        return seen;
    }

    /** As the options of an entry have it. */
    public Map<String, String> toOptions() {
        ByteWriter out = new ByteWriter(256).writeByte(VERSION).writeLong(mask);
        out.writeAll(
                ofMessages.entrySet(),
                each -> out.writeLong(each.getKey())
                        .writeLong(each.getValue().offset())
                        .writeLong(each.getValue().count()));
        out.writeAll(
                ofExpressions.entrySet(), each -> out.writeLong(each.getKey()).writeLong(each.getValue()));
        return Map.of(OPTION, Base64.getEncoder().encodeToString(out.toBytes()));
    }

    private void add(Batch errors) {
        long[] ids = ids(errors);
        for (int row = 0; row < ids.length; row++) {
            long copies = errors.diffs().get(row);
            if (ErrorRows.isOfMessage(errors, row)) {
                ofMessages.merge(ids[row], new Seen(offset(errors, row), copies), Seen::plus);
            } else {
                ofExpressions.merge(ids[row] & mask, copies, Long::sum);
            }
        }
        if (ofExpressions.size() > MOST_HASHES) {
            mask = MOST_HASHES - 1;
            Map<Long, Long> exact = ofExpressions;
            ofExpressions = new TreeMap<>();
            exact.forEach((hash, copies) -> ofExpressions.merge(hash & mask, copies, Long::sum));
        }
    }

    /** For the error of a message its group, and for that of an expression its hash. */
    private static long[] ids(Batch errors) {
        long[] groups = ErrorRows.groups(errors);
        long[] hashes = Hashing.ofRows(
                errors.project(List.of(ErrorRows.CODE, ErrorRows.DETAIL)).columns(), errors.size());
        Arrays.setAll(groups, row -> ErrorRows.isOfMessage(errors, row) ? groups[row] : hashes[row]);
        return groups;
    }

    private static long offset(Batch errors, int row) {
        return ErrorRows.number(errors, ErrorRows.OFFSET, row);
    }

    /** Says of each of some errors whether it is seen. */
    public IntPredicate among(Batch errors) {
        long[] ids = ids(errors);
        return row -> ErrorRows.isOfMessage(errors, row)
                ? offset(errors, row)
                        <= ofMessages.getOrDefault(ids[row], Seen.NONE).offset()
                : errors.diffs().get(row) <= ofExpressions.getOrDefault(ids[row] & mask, 0L);
    }

    /** How many errors of an epoch are not seen. */
    public long countOthers(Lease lease) {
        if (ofMessages.isEmpty() && ofExpressions.isEmpty()) {
            return lease.errorCount();
        }
        long[] newer = {0};
        Map<Long, Long> older = new HashMap<>();
        Set<Long> outgrown = new HashSet<>();
        Map<Long, Long> expressions = new HashMap<>();
        lease.scan(Lease.Part.ERRORS, Batch.EMPTY, errors -> {
            long[] ids = ids(errors);
            for (int row = 0; row < ids.length; row++) {
                long copies = errors.diffs().get(row);
                if (!ErrorRows.isOfMessage(errors, row)) {
                    expressions.merge(ids[row] & mask, copies, Long::sum);
                } else if (offset(errors, row)
                        <= ofMessages.getOrDefault(ids[row], Seen.NONE).offset()) {
                    older.merge(ids[row], copies, Long::sum);
                } else if (ErrorRows.isSummary(errors, row)) {
                    // It has taken in errors that were seen, and later ones.
                    older.merge(ids[row], copies, Long::sum);
                    outgrown.add(ids[row]);
                } else {
                    newer[0] += copies;
                }
            }
        });
        outgrown.forEach(id -> newer[0] += Math.max(
                0,
                older.getOrDefault(id, 0L)
                        - ofMessages.getOrDefault(id, Seen.NONE).count()));
        expressions.forEach((id, copies) -> newer[0] += Math.max(0, copies - ofExpressions.getOrDefault(id, 0L)));
        return newer[0];
    }
}
