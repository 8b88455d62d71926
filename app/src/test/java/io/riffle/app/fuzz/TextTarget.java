package io.riffle.app.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** Text for a value of any type. It is refused with a SQLSTATE, or its value outlasts being stored, written and read. ISO's forms mean what they do to Java. */
final class TextTarget implements Target {
    private static final List<Kind> KINDS =
            Stream.of(Kind.values()).filter(kind -> kind != Kind.UNKNOWN).toList();

    @Override
    public List<byte[]> seeds() {
        Random random = new Random(1);
        List<byte[]> seeds = new ArrayList<>();
        KINDS.forEach(kind -> seeds.add(seed(kind, TextForm.format(Rows.value(random, kind), kind))));
        Stream.of(
                        "2024-02-29T12:00:00.000042+05:30",
                        "Feb 29 2024 1:02 pm Europe/Oslo",
                        "J2451545",
                        "0044-03-15 BC",
                        "20240229T010203")
                .forEach(text -> seeds.add(seed(Kind.TIMESTAMPTZ, text)));
        Stream.of(
                        "PT1H2M3.5S",
                        "P1Y2M3W4D",
                        "P0001-02-03T04:05:06",
                        "@ 1.5 years 2 mons -3 days 4:05 ago",
                        "1-2 3 4:05:06")
                .forEach(text -> seeds.add(seed(Kind.INTERVAL, text)));
        seeds.add(seed(Kind.DATE, "2024-02-29"));
        seeds.add(seed(Kind.BYTEA, "a\\\\\\001"));
        seeds.add(seed(Kind.NUMERIC, " -1.50e+3 "));
        seeds.add(seed(Kind.TEXT_ARRAY, "{ a ,\"b\\\"\",NULL,\"null\"}"));
        return seeds;
    }

    private static byte[] seed(Kind kind, String text) {
        return Target.input(KINDS.indexOf(kind), text.getBytes(UTF_8));
    }

    @Override
    public boolean check(byte[] input) {
        Kind kind = KINDS.get((input[0] & 0xFF) % KINDS.size());
        String text = new String(input, 1, input.length - 1, UTF_8);
        Optional<Object> expected = byJava(text, kind);
        Object value;
        try {
            value = TextForm.parse(text, Type.of(kind));
        } catch (SqlException e) {
            assertThat(expected).as(text).isEmpty();
            return false;
        }
        expected.ifPresent(same -> assertThat(value).as(text).isEqualTo(same));
        String written = TextForm.format(value, kind);
        assertThat(TextForm.format(Values.getNonNull(Values.column(kind, List.of(value)), kind, 0), kind))
                .as(text)
                .isEqualTo(written);
        assertThat(TextForm.format(TextForm.parse(written, Type.of(kind)), kind))
                .as(text)
                .isEqualTo(written);
        return true;
    }

    private static Optional<Object> byJava(String text, Kind kind) {
        try {
            if (kind == Kind.DATE && text.matches("[1-9]\\d{3}-.*")) {
                return Optional.of(LocalDate.parse(text).toEpochDay());
            }
            if (kind == Kind.TIMESTAMPTZ && text.matches("[1-9][-\\dT:]+(\\.\\d{1,6})?(Z|[-+]0\\d:\\d\\d)")) {
                OffsetDateTime time = OffsetDateTime.parse(text);
                return Optional.of(time.toEpochSecond() * 1_000_000 + time.getNano() / 1000);
            }
            if (kind == Kind.INTERVAL && text.matches("PT(-?\\d{1,5}[HM])*(-?\\d{1,5}(\\.\\d{1,6})?S)?")) {
                return Optional.of(Interval.ofMicros(Duration.parse(text).toNanos() / 1000));
            }
        } catch (DateTimeException e) {
            // PostgreSQL takes more than Java does.
        }
        return Optional.empty();
    }
}
