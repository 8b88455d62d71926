package io.riffle.pgwire;

import io.netty.channel.Channel;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Type;
import io.riffle.engine.live.Event;
import io.riffle.engine.live.Subscription;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sends a subscription as the rows of a COPY, from the socket's own thread and only as fast as the client reads. */
final class Streaming implements AutoCloseable {

    private static final List<Field> FIRST_COLUMNS =
            List.of(new Field("epoch", Type.BIGINT), new Field("diff", Type.BIGINT));

    private final Connection connection;
    private final Channel channel;
    private final Subscription subscription;
    private final ZoneId zone;
    private final Replies own;
    private final CopyOut out;
    private final AtomicBoolean isDue = new AtomicBoolean();
    private volatile @Nullable SqlException outcome;

    /** Takes what has the replies that go before it. */
    Streaming(Connection connection, Subscription subscription, CopyFormat format, ZoneId zone, Replies before) {
        this.connection = connection;
        this.channel = connection.channel();
        this.subscription = subscription;
        this.zone = zone;
        before.flush();
        this.own = new Replies(channel);
        this.out = new CopyOut(
                Stream.concat(FIRST_COLUMNS.stream(), subscription.fields().stream())
                        .toList(),
                format,
                own);
        own.flush();
        connection.beginCancelable(() -> channel.eventLoop().execute(() -> end(canceled())), this::wake);
        subscription.listen(this::wake);
    }

    static SqlException canceled() {
        return SqlState.QUERY_CANCELED.error("canceling statement due to user request");
    }

    /** Why it has ended, if it has. */
    @Nullable
    SqlException outcome() {
        return outcome;
    }

    private void wake() {
        if (!channel.eventLoop().isShuttingDown() && !isDue.getAndSet(true)) {
            channel.eventLoop().execute(this::send);
        }
    }

    private void send() {
        isDue.set(false);
        try {
            Event event = outcome == null && channel.isWritable() ? subscription.poll() : null;
            if (event != null) {
                SessionZone.during(zone, () -> write(event)).flush();
                wake();
            }
        } catch (RuntimeException e) {
            end(Connection.explain(e));
        }
    }

    /** Retractions come first. */
    private Replies write(Event event) {
        Batch changes = event.changes();
        List<Column> columns =
                new ArrayList<>(List.of(LongColumn.constant(event.epoch(), changes.size()), changes.diffs()));
        columns.addAll(changes.columns());
        Batch rows = changes.withColumns(columns);
        for (int sign = -1; sign <= 1; sign += 2) {
            for (int row = 0; row < rows.size(); row++) {
                if (Long.signum(rows.diffs().get(row)) == sign) {
                    out.row(rows, row);
                }
            }
        }
        return own;
    }

    private void end(SqlException cause) {
        if (outcome == null) {
            subscription.close();
            outcome = cause;
            connection.wake();
        }
    }

    @Override
    public void close() {
        subscription.close();
    }
}
