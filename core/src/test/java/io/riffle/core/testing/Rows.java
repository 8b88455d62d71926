package io.riffle.core.testing;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Json;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Batches as lists of boxed values, and random ones, for comparing with naive models. */
public final class Rows {
    /** The kinds whose values hold no others. */
    public static final List<Kind> KINDS =
            Kind.elements().stream().filter(kind -> !kind.isDocument()).toList();

    private Rows() {}

    public static Batch batch(List<Kind> kinds, List<List<Object>> rows, long[] diffs) {
        List<Column> columns = IntStream.range(0, kinds.size())
                .mapToObj(column -> Values.column(
                        kinds.get(column),
                        rows.stream().map(row -> row.get(column)).toList()))
                .toList();
        return Batch.of(columns, LongColumn.of(diffs));
    }

    public static Batch random(Random random, List<Kind> kinds, int size, int variety) {
        List<List<Object>> rows = Stream.generate(() -> kinds.stream()
                        .map(kind -> valueOrNull(random, kind, variety))
                        .toList())
                .limit(size)
                .toList();
        return batch(kinds, rows, random.longs(size, -2, 3).toArray());
    }

    /** Each row in its text form, which tells apart all that is stored differently. */
    public static List<String> text(Batch batch, List<Kind> kinds, int row) {
        return IntStream.range(0, kinds.size())
                .mapToObj(column -> Optional.ofNullable(Values.get(batch.column(column), kinds.get(column), row))
                        .map(value -> TextForm.format(value, kinds.get(column)))
                        .orElse(null))
                .toList();
    }

    /** The summed diffs of each row, without zeros. */
    public static Map<List<String>, Long> counts(List<Batch> batches, List<Kind> kinds) {
        Map<List<String>, Long> counts = new HashMap<>();
        for (Batch batch : batches) {
            for (int row = 0; row < batch.size(); row++) {
                counts.merge(text(batch, kinds, row), batch.diffs().get(row), Long::sum);
            }
        }
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    /** One of about {@code variety} values, the same for the same draw, with the extremes of the kind among them. */
    public static Object valueOrNull(Random draw, Kind kind, int variety) {
        return draw.nextInt(8) == 0 ? null : value(new Random(Hashing.combine(0, draw.nextInt(variety))), kind);
    }

    public static Object value(Random random, Kind kind) {
        return switch (kind) {
            case BOOLEAN -> random.nextBoolean();
            case SMALLINT -> (long) (short) anyLong(random);
            case INTEGER -> (long) (int) anyLong(random);
            case BIGINT -> anyLong(random);
            case REAL -> (double) (float) anyDouble(random);
            case DOUBLE -> anyDouble(random);
            case NUMERIC ->
                random.nextInt(10) == 0
                        ? (Object) pick(random, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY)
                        : new BigDecimal(
                                new BigInteger(pick(random, 3, 20, 63, 64, 126), random)
                                        .multiply(BigInteger.valueOf(pick(random, -10, -1, 1, 100))),
                                random.nextInt(5));
            case TEXT, CHAR, UNKNOWN ->
                pick(random, "", "a long prefix that many share ", "x".repeat(130))
                        + Stream.generate(() -> pick(random, "a", "b", "\0", "é", "\uFFFD", "😀"))
                                .limit(random.nextInt(10))
                                .collect(Collectors.joining());
            case BYTEA -> BigInteger.valueOf(anyLong(random)).toByteArray();
            case UUID -> new UUID(anyLong(random), anyLong(random));
            case DATE ->
                random.nextInt(10) == 0
                        ? pick(random, Long.MIN_VALUE, Long.MAX_VALUE)
                        : random.nextLong(-1_000_000, 1_000_000);
            case TIMESTAMP, TIMESTAMPTZ -> random.nextLong(-100_000_000_000_000_000L, 100_000_000_000_000_000L);
            case TIME -> random.nextLong(Times.MICROS_PER_DAY + 1);
            case INTERVAL ->
                new Interval(
                        random.nextInt(-3, 4),
                        random.nextInt(-3, 4) * 15,
                        pick(random, 0L, -Times.MICROS_PER_DAY, anyLong(random) >> 12));
            case JSONB -> Jsonb.of(anyTree(random, 3));
            case JSON -> new Json(Jsonb.of(anyTree(random, 3)).toString());
            default ->
                new ArrayValue(
                        kind.element(),
                        Stream.generate(() -> valueOrNull(random, kind.element(), 12))
                                .limit(random.nextInt(4))
                                .toList());
        };
    }

    private static Object anyTree(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 4 : 7)) {
            case 0 -> pick(random, null, true, false);
            case 1 -> pick(random, "", "a", "é\"\\\n\1", "😀");
            case 2, 3 -> BigDecimal.valueOf(pick(random, 0L, 10L, -10L, anyLong(random)), random.nextInt(-2, 4));
            case 4 ->
                Stream.generate(() -> anyTree(random, depth - 1))
                        .limit(pick(random, 0, 1, 3, depth == 1 ? 300 : 2))
                        .toList();
            default -> {
                Map<String, Object> fields = new HashMap<>();
                for (int left = random.nextInt(4); left > 0; left--) {
                    fields.put(pick(random, "", "a", "b", "aa", "é"), anyTree(random, depth - 1));
                }
                yield fields;
            }
        };
    }

    private static long anyLong(Random random) {
        return random.nextInt(6) == 0
                ? pick(random, Long.MIN_VALUE, Long.MAX_VALUE, 0L, -1L)
                : random.nextLong() >> random.nextInt(64);
    }

    private static double anyDouble(Random random) {
        return switch (random.nextInt(8)) {
            case 0 ->
                pick(
                        random,
                        Double.NaN,
                        Double.POSITIVE_INFINITY,
                        Double.NEGATIVE_INFINITY,
                        0.0,
                        -0.0,
                        Double.MIN_VALUE,
                        -Double.MAX_VALUE);
            case 1, 2 -> Double.longBitsToDouble(random.nextLong());
            case 3, 4 -> Math.scalb(random.nextGaussian(), random.nextInt(-40, 40));
            default -> random.nextInt(-100_000, 100_000) / 100.0;
        };
    }

    @SafeVarargs
    public static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** The order of values that are not null, worked out on their boxed forms. */
    public static int compare(Object left, Object right) {
        if (left instanceof BigDecimal x && right instanceof BigDecimal y) {
            return x.compareTo(y) != 0 ? x.compareTo(y) : Integer.compare(x.scale(), y.scale());
        } else if (left instanceof Long x) {
            return x.compareTo((Long) right);
        } else if (left instanceof Number x) {
            return Double.compare(x instanceof Double ? x.doubleValue() : 0, right instanceof Double y ? y : 0);
        } else if (left instanceof Boolean x) {
            return x.compareTo((Boolean) right);
        } else if (left instanceof String x) {
            return Arrays.compare(
                    x.codePoints().toArray(), ((String) right).codePoints().toArray());
        } else if (left instanceof byte[] x) {
            return Arrays.compareUnsigned(x, (byte[]) right);
        } else if (left instanceof Interval x) {
            return Comparator.<Interval, BigInteger>comparing(
                            each -> BigInteger.valueOf(each.months() * 30L + each.days())
                                    .multiply(BigInteger.valueOf(Times.MICROS_PER_DAY))
                                    .add(BigInteger.valueOf(each.micros())))
                    .thenComparing(Interval::months, Integer::compareUnsigned)
                    .thenComparing(Interval::days, Integer::compareUnsigned)
                    .compare(x, (Interval) right);
        }
        return left.toString().compareTo(right.toString());
    }
}
