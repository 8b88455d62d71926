package io.riffle.core.batch;

import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * Decimals, each with its own scale. Digits that fit a long are held in one; the others are held as bytes. NaN and the
 * infinities are scales that no finite value has.
 *
 * <p>Boxed, a finite value is a {@link BigDecimal} and any other is a {@link Double}.
 */
public final class NumericColumn extends CompositeColumn {
    private static final long NEGATIVE_INFINITY = -1;
    private static final long POSITIVE_INFINITY = -2;
    private static final long NAN = -3;

    private final LongColumn digits;
    private final LongColumn scales;
    private final BytesColumn wideDigits;

    NumericColumn(LongColumn digits, LongColumn scales, BytesColumn wideDigits) {
        super(digits, scales, wideDigits);
        this.digits = digits;
        this.scales = scales;
        this.wideDigits = wideDigits;
    }

    /** The values {@code digits / 10^scale}. */
    public static NumericColumn of(LongColumn digits, int scale) {
        return new NumericColumn(digits, LongColumn.constant(scale, digits.size()), BytesColumn.empty(digits.size()));
    }

    /** Whether all values are finite, of one scale and within a long, so that {@link #digits} can stand for them. */
    public boolean isUniform() {
        return scales.isConstant() && scales.get(0) >= 0 && wideDigits.dataLength() == 0;
    }

    public LongColumn digits() {
        return digits;
    }

    public int scale(int row) {
        return (int) scales.get(row);
    }

    public boolean isFinite(int row) {
        return scales.get(row) >= 0;
    }

    public Number get(int row) {
        long scale = scales.get(row);
        if (scale >= 0) {
            return decimal(row);
        }
        return scale == NAN
                ? Double.NaN
                : scale == POSITIVE_INFINITY ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
    }

    /** A finite value. */
    public BigDecimal decimal(int row) {
        if (isNarrow(row)) {
            return BigDecimal.valueOf(digits.get(row), scale(row));
        }
        return new BigDecimal(
                new BigInteger(wideDigits.data(), wideDigits.start(row), wideDigits.length(row)), scale(row));
    }

    /** The same values with zero for those that are null or not finite. */
    public NumericColumn finiteOrZero() {
        if (isUniform()) {
            return new NumericColumn(digits.withoutNulls(), scales, wideDigits);
        }
        long[] finiteScales = new long[size()];
        for (int row = 0; row < finiteScales.length; row++) {
            finiteScales[row] = Math.max(0, scales.get(row));
        }
        return new NumericColumn(
                digits.withoutNulls(), LongColumn.of(finiteScales).compact(), wideDigits);
    }

    /** The squares of finite values. */
    public NumericColumn squares() {
        Builder squares = new Builder(size());
        for (int row = 0; row < size(); row++) {
            long value = digits.get(row);
            if (isNarrow(row) && value == (int) value) {
                squares.append(value * value, 2 * scale(row));
            } else {
                squares.append(decimal(row).pow(2));
            }
        }
        return squares.build();
    }

    private boolean isNarrow(int row) {
        return wideDigits.length(row) == 0;
    }

    @Override
    public Storage storage() {
        return Storage.NUMERIC;
    }

    /** Orders by value, and equal values by scale: 1.0 and 1.00 print differently, so they are different rows. */
    @Override
    public int compare(int row, Column other, int otherRow) {
        NumericColumn that = (NumericColumn) other;
        int byValue = compareValues(row, that, otherRow);
        return byValue != 0 ? byValue : Long.compare(scales.get(row), that.scales.get(otherRow));
    }

    /** Compares as SQL does, where NaN is the greatest value. */
    public int compareValues(int row, NumericColumn that, int otherRow) {
        if (scales.get(row) == that.scales.get(otherRow) && isNarrow(row) && that.isNarrow(otherRow)) {
            return Long.compare(digits.get(row), that.digits.get(otherRow));
        }
        if (isFinite(row) && that.isFinite(otherRow)) {
            return decimal(row).compareTo(that.decimal(otherRow));
        }
        return Double.compare(
                isFinite(row) ? 0 : get(row).doubleValue(),
                that.isFinite(otherRow) ? 0 : that.get(otherRow).doubleValue());
    }

    /** Equal values hash alike whatever their scale, and a whole number hashes as that integer does. */
    @Override
    public void hashInto(long[] hashes) {
        for (int row = 0; row < digits.size(); row++) {
            hashes[row] = Hashing.combine(hashes[row], digits.isNull(row) ? Hashing.NULL : hashOf(row));
        }
    }

    private long hashOf(int row) {
        long value = digits.get(row);
        long scale = scales.get(row);
        if (!isNarrow(row)) {
            BigDecimal stripped = Decimals.stripZeros(decimal(row));
            stripped = stripped.scale() < 0 ? stripped.setScale(0) : stripped;
            BigInteger unscaled = stripped.unscaledValue();
            byte[] bytes = unscaled.toByteArray();
            value = unscaled.bitLength() < Long.SIZE ? unscaled.longValue() : Hashing.ofBytes(bytes, 0, bytes.length);
            scale = stripped.scale();
        } else {
            for (; scale > 0 && value % 10 == 0; scale--) {
                value /= 10;
            }
        }
        return scale == 0 ? value : Hashing.combine(scale, value);
    }

    @Override
    public Column sum(int[] groupOfRow, int groups) {
        long[] sums = new long[groups];
        long[] sumScales = new long[groups];
        boolean[] started = new boolean[groups];
        @Nullable BigDecimal[] rest = new BigDecimal[groups];
        for (int row = 0; row < digits.size(); row++) {
            int group = groupOfRow[row];
            if (!started[group]) {
                started[group] = true;
                sumScales[group] = scales.get(row);
            }
            long term = digits.get(row);
            long sum = sums[group] + term;
            boolean overflows = ((sums[group] ^ sum) & (term ^ sum)) < 0;
            if (sumScales[group] == scales.get(row) && isNarrow(row) && !overflows) {
                sums[group] = sum;
            } else {
                BigDecimal earlier = rest[group];
                rest[group] = earlier == null ? decimal(row) : earlier.add(decimal(row));
            }
        }
        Builder result = new Builder(groups);
        for (int group = 0; group < groups; group++) {
            BigDecimal more = rest[group];
            if (more == null) {
                result.append(sums[group], (int) sumScales[group]);
            } else {
                result.append(more.add(BigDecimal.valueOf(sums[group], (int) sumScales[group])));
            }
        }
        return result.build();
    }

    @Override
    public Column times(LongColumn factors) {
        Builder result = new Builder(size());
        for (int row = 0; row < digits.size(); row++) {
            long product = digits.get(row) * factors.get(row);
            if (isNarrow(row) && Math.multiplyHigh(digits.get(row), factors.get(row)) == product >> 63) {
                result.append(product, scale(row));
            } else {
                result.append(decimal(row).multiply(BigDecimal.valueOf(factors.get(row))));
            }
        }
        return result.build();
    }

    @Override
    public boolean isZero(int row) {
        return digits.get(row) == 0 && isNarrow(row);
    }

    /** Makes a {@link NumericColumn}. */
    public static final class Builder implements ColumnBuilder {
        private static final byte[] NARROW = new byte[0];

        private final LongColumn.Builder digits;
        private final LongColumn.Builder scales;
        private final BytesColumn.Builder wideDigits;
        /** Given to null rows, so that they do not spoil a column of one scale. */
        private int lastScale;

        public Builder(int capacity) {
            digits = new LongColumn.Builder(capacity);
            scales = new LongColumn.Builder(capacity);
            wideDigits = new BytesColumn.Builder(capacity);
        }

        /** Appends {@code unscaled / 10^scale}, for a scale of zero or more. */
        public void append(long unscaled, int scale) {
            appendParts(unscaled, scale, NARROW);
            lastScale = scale;
        }

        public void append(Number value) {
            if (!(value instanceof BigDecimal finite)) {
                double special = value.doubleValue();
                appendParts(
                        0, Double.isNaN(special) ? NAN : special > 0 ? POSITIVE_INFINITY : NEGATIVE_INFINITY, NARROW);
                return;
            }
            BigDecimal decimal = finite.scale() < 0 ? finite.setScale(0) : finite;
            BigInteger unscaled = decimal.unscaledValue();
            if (unscaled.bitLength() < Long.SIZE) {
                append(unscaled.longValue(), decimal.scale());
            } else {
                appendParts(0, decimal.scale(), unscaled.toByteArray());
            }
        }

        private void appendParts(long unscaled, long scale, byte[] wide) {
            digits.append(unscaled);
            scales.append(scale);
            wideDigits.append(wide);
        }

        @Override
        public int size() {
            return digits.size();
        }

        @Override
        public void appendNull() {
            digits.appendNull();
            scales.append(lastScale);
            wideDigits.append(NARROW);
        }

        @Override
        public void truncate(int size) {
            digits.truncate(size);
            scales.truncate(size);
            wideDigits.truncate(size);
        }

        @Override
        public NumericColumn build() {
            return new NumericColumn(digits.build(), scales.build(), wideDigits.build());
        }
    }
}
