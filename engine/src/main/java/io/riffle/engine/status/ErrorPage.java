package io.riffle.engine.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.Content;
import io.riffle.topology.read.Lease;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some of a plan's errors, the newest first: by the timestamps of their messages, and then those that have none. Errors are stored in
 * another order, so each page is a pass over all.
 *
 * @param count of all errors, whatever the query
 * @param next where the following page starts, or null if there is none
 */
public record ErrorPage(
        long count, List<Listed> errors, @Nullable String next) {
    /** What a {@link Query#condition} can name. */
    public static final List<Field> FIELDS = Stream.concat(
                    ErrorRows.FIELDS.stream(),
                    Stream.of(
                            new Field("timestamp", Type.of(Kind.TIMESTAMPTZ)),
                            new Field("count", Type.BIGINT),
                            new Field("acknowledged", Type.BOOLEAN)))
            .toList();

    /** A page ends early once its messages are this large. */
    private static final long MAX_BYTES = 4 << 20;

    /**
     * Which errors are wanted.
     *
     * @param search a text that the detail, the key or the value must hold, in any case
     * @param showsMessages whether the caller may see messages, which can hold more than any table shows
     * @param cursor the {@link #next} of the page before
     */
    public record Query(
            Expr condition,
            String search,
            boolean showsMessages,
            @Nullable String cursor,
            int limit) {}

    /**
     * One error.
     *
     * @param row of the {@link #FIELDS}
     */
    public record Listed(Batch row, Optional<Content> message, long bytes) {}

    /** An error's place in the order. The hash is of all its columns. */
    private record Place(long micros, long offset, long hash) {
        static final Comparator<Place> NEWEST_FIRST = Comparator.comparingLong(Place::micros)
                .thenComparingLong(Place::offset)
                .thenComparingLong(Place::hash)
                .reversed();

        static Place parse(String cursor) {
            if (!cursor.matches("[0-9a-f]{48}")) {
                throw SqlState.INVALID_CURSOR_NAME.error("%s is not a cursor of errors", TextForm.quote(cursor));
            }
            ByteBuffer bytes = ByteBuffer.wrap(HexFormat.of().parseHex(cursor));
            return new Place(bytes.getLong(), bytes.getLong(), bytes.getLong());
        }

        String text() {
            return LongStream.of(micros, offset, hash)
                    .mapToObj(HexFormat.of()::toHexDigits)
                    .collect(Collectors.joining());
        }
    }

    public static ErrorPage read(Lease lease, Acknowledged seen, Query query) {
        Newest newest = new Newest(seen, query);
        lease.scan(Lease.Part.ERRORS, Batch.EMPTY, errors -> newest.offer(ErrorRows.widened(errors)));
        return new ErrorPage(
                lease.errorCount(),
                List.copyOf(newest.kept.values()),
                newest.firstLeftOut == null ? null : newest.kept.lastKey().text());
    }

    /** Its rows of {@code riffle_errors}. One more counts the errors that are not on this page, so that the counts add up. */
    public List<Map<String, Object>> rows(String relation) {
        List<Map<String, Object>> rows = new ArrayList<>();
        long rest = count;
        for (Listed error : errors) {
            Row row = new Row().with("name", relation);
            for (int column = 0; column < FIELDS.size(); column++) {
                Kind kind = FIELDS.get(column).type().kind();
                row.with(FIELDS.get(column).name(), text(Values.get(error.row().column(column), kind, 0), kind));
            }
            Content message = error.message().orElse(Content.NONE);
            rows.add(row.with("key", text(message.key(), Kind.BYTEA))
                    .with("value", text(message.value(), Kind.BYTEA))
                    .values());
            rest -= error.row().diffs().get(0);
        }
        if (next != null) {
            rows.add(
                    Map.of("name", relation, "detail", "older errors, which only the REST route lists", "count", rest));
        }
        return rows;
    }

    private static @Nullable String text(@Nullable Object value, Kind kind) {
        return value == null ? null : TextForm.format(value, kind);
    }

    /** Keeps the newest of the errors that it is offered. */
    private static final class Newest {
        final NavigableMap<Place, Listed> kept = new TreeMap<>(Place.NEWEST_FIRST);

        @Nullable
        Place firstLeftOut;

        private final Acknowledged seen;
        private final Query query;
        private final @Nullable Place after;
        private final String search;
        private long bytes;

        Newest(Acknowledged seen, Query query) {
            this.seen = seen;
            this.query = query;
            this.after = query.cursor() == null ? null : Place.parse(query.cursor());
            this.search = query.search().toLowerCase(Locale.ROOT);
        }

        void offer(Batch errors) {
            IntPredicate isSeen = seen.among(errors);
            List<Column> columns = new ArrayList<>(errors.columns().subList(0, ErrorRows.MESSAGE));
            columns.add(errors.diffs());
            columns.add(LongColumn.of(IntStream.range(0, errors.size())
                    .mapToLong(row -> isSeen.test(row) ? 1 : 0)
                    .toArray()));
            columns.add(LongColumn.of(LongStream.range(0, errors.size()).toArray()));
            Batch wanted = Excerpt.keep(query.condition(), errors.withColumns(columns), HostFunctions.NONE);
            long[] hashes = Hashing.ofRows(errors.columns(), errors.size());
            int[] lengths = errors.lengths();
            // Later offsets come last, and so taking those first spares copying the others.
            for (int at = wanted.size() - 1; at >= 0; at--) {
                int row = (int) ErrorRows.number(wanted, FIELDS.size(), at);
                Place place = new Place(
                        orLast(errors, ErrorRows.TIMESTAMP, row), orLast(errors, ErrorRows.OFFSET, row), hashes[row]);
                if (errors.diffs().get(row) > 0 && isBefore(after, place) && isBefore(place, firstLeftOut)) {
                    Optional<Content> message = query.showsMessages() ? Content.of(errors, row) : Optional.empty();
                    if (matches(ErrorRows.text(errors, ErrorRows.DETAIL, row), message.orElse(Content.NONE))) {
                        keep(place, new Listed(wanted.row(at), message, lengths[row]));
                    }
                }
            }
        }

        private static long orLast(Batch errors, int column, int row) {
            return errors.column(column).isNull(row) ? -1 : ErrorRows.number(errors, column, row);
        }

        private static boolean isBefore(@Nullable Place one, @Nullable Place other) {
            return one == null || other == null || Place.NEWEST_FIRST.compare(one, other) < 0;
        }

        private boolean matches(String detail, Content message) {
            return search.isEmpty()
                    || Stream.concat(
                                    Stream.of(detail),
                                    Stream.of(message.key(), message.value())
                                            .filter(Objects::nonNull)
                                            .map(part -> new String(part, UTF_8)))
                            .anyMatch(text -> text.toLowerCase(Locale.ROOT).contains(search));
        }

        private void keep(Place place, Listed error) {
            kept.put(place, error);
            bytes += error.bytes();
            while (kept.size() > query.limit() || (bytes > MAX_BYTES && kept.size() > 1)) {
                Map.Entry<Place, Listed> oldest = kept.pollLastEntry();
                bytes -= oldest.getValue().bytes();
                firstLeftOut = oldest.getKey();
            }
        }
    }
}
