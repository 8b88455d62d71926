package io.riffle.pgwire;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.util.List;

/** Cuts a client's bytes into {@link Message}s. One that is too long is refused before it has come. */
final class Frames extends ByteToMessageDecoder {

    static final int CANCEL_REQUEST = 80877102;
    static final int TLS_REQUEST = 80877103;
    static final int GSS_REQUEST = 80877104;

    private static final int MAX_BYTES_OF_STRANGERS = 16 << 10;
    private static final int MAX_BYTES = 64 << 20;

    private boolean hasStarted;
    private boolean isBroken;
    private volatile boolean isTrusted;

    /** The client has proved who it is. */
    void trust() {
        isTrusted = true;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        int head = hasStarted ? 1 : 0;
        if (isBroken || in.readableBytes() < head + Integer.BYTES) {
            in.skipBytes(isBroken ? in.readableBytes() : 0);
            return;
        }
        int length = in.getInt(in.readerIndex() + head);
        int most = isTrusted ? MAX_BYTES : MAX_BYTES_OF_STRANGERS;
        if (length < (hasStarted ? 1 : 2) * Integer.BYTES || length > most) {
            refuse(
                    length > most && isTrusted
                            ? SqlState.PROGRAM_LIMIT_EXCEEDED.error("a message may have at most %s MB", MAX_BYTES >> 20)
                            : SqlState.PROTOCOL_VIOLATION.error(
                                    "invalid message length; this port speaks PostgreSQL's protocol"),
                    out);
        } else if (in.readableBytes() >= head + length) {
            char type = hasStarted ? (char) in.readUnsignedByte() : Message.FIRST;
            byte[] body = new byte[length - Integer.BYTES];
            in.skipBytes(Integer.BYTES).readBytes(body);
            int code = hasStarted ? 0 : ByteBuffer.wrap(body).getInt();
            hasStarted = code != TLS_REQUEST && code != GSS_REQUEST;
            if (!hasStarted && in.isReadable()) {
                // These bytes would pass for ones that came encrypted.
                refuse(
                        SqlState.PROTOCOL_VIOLATION.error("received unencrypted data after a request for encryption"),
                        out);
            } else {
                out.add(new Message(type, body));
            }
        }
    }

    private void refuse(SqlException cause, List<Object> out) {
        isBroken = true;
        out.add(cause);
    }
}
