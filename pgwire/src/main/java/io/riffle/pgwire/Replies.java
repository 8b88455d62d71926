package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.sql.system.PgType;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a server's messages. They gather until they are {@linkplain #flush flushed}. */
final class Replies {

    private static final int FLUSH_BYTES = 64 << 10;
    private static final Duration WRITE_PATIENCE = Duration.ofMinutes(10);

    private final Channel channel;
    private @Nullable ByteBuf pending;
    private int start = -1;

    Replies(Channel channel) {
        this.channel = channel;
    }

    /** Begins a message, and ends the one before. */
    ByteBuf begin(char type) {
        end();
        pending = pending == null ? channel.alloc().ioBuffer(256) : pending;
        start = pending.writeByte(type).writerIndex();
        return pending.writeInt(0);
    }

    private void end() {
        if (pending != null && start >= 0) {
            pending.setInt(start, pending.writerIndex() - start);
            start = -1;
        }
    }

    /** A zero would end it early. */
    static ByteBuf text(ByteBuf out, String text) {
        out.writeCharSequence(text.replace('\0', '\uFFFD'), UTF_8);
        return out.writeByte(0);
    }

    void authentication(int step, String data) {
        begin('R').writeInt(step).writeCharSequence(data, UTF_8);
    }

    void parameterStatus(String name, String value) {
        text(text(begin('S'), name), value);
    }

    void complete(String tag) {
        text(begin('C'), tag);
    }

    /** The severity is ERROR or FATAL. */
    void error(String severity, SqlException error) {
        report('E', severity, error.state().code(), error.detail(), error.position());
    }

    void warning(String message) {
        report('N', "WARNING", "01000", message, 0);
    }

    private void report(char type, String severity, String code, String message, int position) {
        ByteBuf out = begin(type);
        text(out.writeByte('S'), severity);
        text(out.writeByte('V'), severity);
        text(out.writeByte('C'), code);
        text(out.writeByte('M'), message);
        if (position > 0) {
            text(out.writeByte('P'), Integer.toString(position));
        }
        if (message.equals(Portal.CHANGED_COLUMNS)) {
            // Drivers know by this name that preparing the statement again will help.
            text(out.writeByte('R'), "RevalidateCachedQuery");
        }
        out.writeByte(0);
    }

    /** Takes whether each column is binary. */
    void columns(List<Field> columns, boolean[] binary) {
        ByteBuf out = begin(columns.isEmpty() ? 'n' : 'T');
        if (!columns.isEmpty()) {
            out.writeShort(columns.size());
        }
        for (int place = 0; place < columns.size(); place++) {
            Type type = columns.get(place).type();
            text(out, columns.get(place).name()).writeInt(0).writeShort(0);
            out.writeInt(PgType.oidOf(type))
                    .writeShort(PgType.lengthOf(type))
                    .writeInt(PgType.modifierOf(type))
                    .writeShort(binary[place] ? 1 : 0);
        }
    }

    void row(List<Field> columns, boolean[] binary, Batch rows, int row) {
        ByteBuf out = begin('D').writeShort(columns.size());
        for (int place = 0; place < columns.size(); place++) {
            Type type = columns.get(place).type();
            Object value = Values.get(rows.column(place), type.kind(), row);
            if (binary[place] || value == null) {
                BinaryForm.writeSized(out, value, type);
            } else {
                BinaryForm.writeSized(out, TextForm.output(value, type.kind()), Type.TEXT);
            }
        }
    }

    boolean isFull() {
        return pending != null && pending.readableBytes() >= FLUSH_BYTES;
    }

    ChannelFuture flush() {
        end();
        ByteBuf out = pending;
        pending = null;
        return out == null ? channel.newSucceededFuture() : channel.writeAndFlush(out);
    }

    /** Between the rows of a large answer: sends what has gathered, at the client's pace. Throws if that has gone. The network's thread never waits. */
    void pace() {
        if (isFull() && !channel.eventLoop().inEventLoop()) {
            ChannelFuture sent = flush();
            try {
                if (!channel.isActive() || (!channel.isWritable() && !sent.await(WRITE_PATIENCE.toMillis()))) {
                    channel.close();
                    throw SqlState.CONNECTION_FAILURE.error("the client does not take its answer");
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw SqlState.QUERY_CANCELED.error("the query was canceled");
            }
        }
    }
}
