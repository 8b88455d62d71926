package io.riffle.serdes.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a BEGIN or an END that is laid out exactly as Debezium writes it, several times as fast as a parser of any JSON does. */
final class UsualMarker {
    private static final byte[] WRAPPER = bytes("{\"schema\":");
    private static final byte[] PAYLOAD = bytes("\"payload\":");
    private static final byte[] BEGIN = bytes("{\"status\":\"BEGIN\",\"id\":\"");
    private static final byte[] END = bytes("{\"status\":\"END\",\"id\":\"");
    private static final byte[] NO_COUNTS = bytes("\",\"event_count\":null,\"data_collections\":null");
    private static final byte[] COUNT = bytes("\",\"event_count\":");
    private static final byte[] TABLES = bytes(",\"data_collections\":[");
    private static final byte[] TABLE = bytes("{\"data_collection\":\"");
    private static final byte[] TIME = bytes(",\"ts_ms\":");
    private static final int MOST_DIGITS = 18;

    private final byte[] data;
    private final int to;
    private int at;
    private boolean fits = true;

    private UsualMarker(byte[] data, int from, int to) {
        this.data = data;
        this.at = from;
        this.to = to;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    /** Null for any other message. */
    static @Nullable Mark read(byte[] data, int from, int to) {
        UsualMarker message = new UsualMarker(data, from, to);
        boolean isWrapped = message.takes(WRAPPER);
        if (isWrapped) {
            message.at = to;
            while (message.at > from && !message.takes(PAYLOAD)) {
                message.at--;
            }
        }
        Mark mark = message.marker();
        return message.fits && message.takes('}') && (!isWrapped || message.takes('}')) && message.at == to
                ? mark
                : null;
    }

    private @Nullable Mark marker() {
        boolean begins = takes(BEGIN);
        if (!begins && !takes(END)) {
            fits = false;
            return null;
        }
        String id = Mark.transactionOf(text());
        if (begins) {
            expect(NO_COUNTS);
            return new Mark.Begin(id, numberAfter(TIME));
        }
        numberAfter(COUNT);
        expect(TABLES);
        Map<String, Long> counts = new HashMap<>(4);
        do {
            expect(TABLE);
            counts.merge(text(), numberAfter(COUNT), Long::sum);
            fits &= takes('}');
        } while (fits && takes(','));
        fits &= takes(']');
        return new Mark.End(id, numberAfter(TIME), counts);
    }

    private boolean takes(byte[] text) {
        boolean isThere = at + text.length <= to
                && data[at] == text[0]
                && Arrays.equals(data, at, at + text.length, text, 0, text.length);
        at += isThere ? text.length : 0;
        return isThere;
    }

    private boolean takes(char sign) {
        boolean isThere = at < to && data[at] == sign;
        at += isThere ? 1 : 0;
        return isThere;
    }

    private void expect(byte[] text) {
        fits &= takes(text);
    }

    /** It stops at an escape too, which then does not fit what must follow. */
    private String text() {
        int from = at;
        while (at < to && data[at] != '"' && data[at] != '\\') {
            at++;
        }
        return new String(data, from, at - from, UTF_8);
    }

    private long numberAfter(byte[] name) {
        expect(name);
        int from = at;
        long number = 0;
        for (; at < to && at - from < MOST_DIGITS && data[at] >= '0' && data[at] <= '9'; at++) {
            number = 10 * number + data[at] - '0';
        }
        fits &= at > from;
        return number;
    }
}
