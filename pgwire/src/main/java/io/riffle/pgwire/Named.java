package io.riffle.pgwire;

import io.netty.buffer.ByteBuf;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.engine.Prepared;
import io.riffle.engine.Session;
import io.riffle.sql.system.PgType;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A statement that a client has prepared. It keeps to the types that it was first said to have. */
final class Named {

    private final @Nullable Prepared prepared;
    private final int[] declared;
    private @Nullable List<Type> parameters;
    private @Nullable List<Field> columns;

    /** Takes the numbers of its parameters' types, as far as the client has given any. */
    Named(Session session, String sql, int[] declared) {
        List<Prepared> all = session.prepare(
                sql, IntStream.of(declared).mapToObj(Named::kindOf).toList());
        if (all.size() > 1) {
            throw SqlState.SYNTAX_ERROR.error("cannot insert multiple commands into a prepared statement");
        }
        this.prepared = all.isEmpty() ? null : all.get(0);
        this.declared = declared;
    }

    Named(Prepared prepared) {
        this.prepared = prepared;
        this.declared = new int[0];
    }

    private static boolean isOpen(int oid) {
        return oid == 0 || oid == 705;
    }

    private static Kind kindOf(int oid) {
        return isOpen(oid)
                ? Kind.UNKNOWN
                : PgType.typeOf(oid, -1)
                        .orElseThrow(() -> SqlState.FEATURE_NOT_SUPPORTED.error(
                                "a parameter of the type with OID %s is not supported", Integer.toUnsignedString(oid)))
                        .kind();
    }

    /** Null if the text has no statement. */
    @Nullable
    Prepared prepared() {
        return prepared;
    }

    int parameterCount() {
        return Math.max(
                declared.length, prepared == null ? 0 : prepared.statement().parameterCount());
    }

    private Type parameter(int place, Session session) {
        if (place < declared.length && !isOpen(declared[place])) {
            return Type.of(kindOf(declared[place]));
        }
        if (parameters == null) {
            parameters = prepared == null
                    ? Collections.nCopies(declared.length, Type.TEXT)
                    : session.describe(prepared).parameters();
        }
        return parameters.get(place);
    }

    /** The text of a parameter's value. */
    String read(ByteBuffer bytes, boolean isBinary, int place, Session session) {
        if (!isBinary) {
            return Message.decode(bytes);
        }
        Kind kind = parameter(place, session).kind();
        return TextForm.format(BinaryForm.read(bytes, kind), kind);
    }

    List<Field> columns(Session session) {
        return checked(
                prepared == null || prepared.statement().copyOptions().isPresent()
                        ? List.of()
                        : session.describe(prepared).columns());
    }

    /** Throws if the columns are not of the types that the client counts on. */
    List<Field> checked(List<Field> now) {
        List<Field> before = columns == null ? now : columns;
        boolean isSame = before.size() == now.size();
        for (int place = 0; isSame && place < now.size(); place++) {
            isSame = before.get(place).type().kind() == now.get(place).type().kind();
        }
        if (!isSame || now.size() > Portal.MAX_COLUMNS) {
            throw isSame
                    ? SqlState.PROGRAM_LIMIT_EXCEEDED.error("an answer may have at most %s columns", Portal.MAX_COLUMNS)
                    : SqlState.FEATURE_NOT_SUPPORTED.error(Portal.CHANGED_COLUMNS);
        }
        columns = before;
        return now;
    }

    void describe(Session session, Replies replies) {
        List<Field> shown = columns(session);
        int[] oids = IntStream.range(0, parameterCount())
                .map(place -> place < declared.length && !isOpen(declared[place])
                        ? declared[place]
                        : PgType.oidOf(parameter(place, session)))
                .toArray();
        ByteBuf out = replies.begin('t').writeShort(oids.length);
        IntStream.of(oids).forEach(out::writeInt);
        replies.columns(shown, new boolean[shown.size()]);
    }
}
