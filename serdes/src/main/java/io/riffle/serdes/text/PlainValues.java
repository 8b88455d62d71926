package io.riffle.serdes.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.IsoTimes;
import io.riffle.serdes.row.Utf8;
import tools.jackson.core.io.NumberInput;

/** Reads the usual spellings of the usual types straight from their bytes, as {@link Converter#fromPlainText} would. */
final class PlainValues {
    private static final int MAX_DIGITS = 18;

    private PlainValues() {}

    /** Returns false, and appends nothing, for any other. */
    static boolean append(byte[] text, int from, int to, Type type, ColumnBuilder column) {
        Kind kind = type.kind();
        if (type.precision() != Type.ANY) {
            return false;
        }
        if (kind == Kind.TEXT && Utf8.isAscii(text, from, to)) {
            ((BytesColumn.Builder) column).append(text, from, to);
            return true;
        }
        if (kind == Kind.DATE || kind.isTimestamp()) {
            long point = IsoTimes.read(text, from, to, kind);
            if (point != IsoTimes.DECLINED) {
                ((LongColumn.Builder) column).append(point);
            }
            return point != IsoTimes.DECLINED;
        }
        return (kind.isInteger() || kind == Kind.DOUBLE)
                && appendNumber(text, from, to, kind, (LongColumn.Builder) column);
    }

    private static boolean appendNumber(byte[] text, int from, int to, Kind kind, LongColumn.Builder column) {
        int start = text[from] == '-' ? from + 1 : from;
        long digits = 0;
        boolean hasPoint = false;
        for (int at = start; at < to; at++) {
            if (text[at] == '.' && kind == Kind.DOUBLE && !hasPoint && at > start) {
                hasPoint = true;
            } else if (text[at] >= '0' && text[at] <= '9') {
                digits = digits * 10 + text[at] - '0';
            } else {
                return false;
            }
        }
        if (start == to || to - start > MAX_DIGITS) {
            return false;
        }
        long whole = start == from ? digits : -digits;
        if (kind == Kind.DOUBLE) {
            column.append(Floats.encode(NumberInput.parseDouble(new String(text, from, to - from, UTF_8), true)));
        } else {
            column.append(Values.checkRange(whole, kind));
        }
        return true;
    }
}
