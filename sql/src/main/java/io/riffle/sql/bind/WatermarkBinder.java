package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TimeExprs;
import io.riffle.core.plan.Timing;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.OptionalLong;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** Checks {@code WATERMARK FOR} and the options that go with it. */
record WatermarkBinder(WrittenOptions options, Schema schema) {
    static final String IDLE_TIMEOUT = "idle_timeout";
    static final String ADVANCE_WHEN_IDLE = "advance_when_idle";
    private static final long DEFAULT_IDLE_MILLIS = 60_000;

    Table ofNew(Table table, List<Statement.Watermark> written) {
        if (written.isEmpty()) {
            return alter(table);
        }
        SqlIdentifier name = written.get(written.size() - 1).column();
        if (written.size() > 1) {
            throw PlacedException.at(name, SqlState.INVALID_TABLE_DEFINITION, "a table can have only one watermark");
        }
        if (table.envelope() != Table.Envelope.APPEND) {
            throw PlacedException.at(
                    name,
                    SqlState.INVALID_TABLE_DEFINITION,
                    "a watermark is for a table over a topic with the envelope 'append', whose rows never change");
        }
        int column = TableBinder.places(List.of(name), table.fields()).get(0);
        Type type = table.fields().get(column).type();
        if (!type.kind().isTimestamp()) {
            throw PlacedException.at(
                    name,
                    SqlState.DATATYPE_MISMATCH,
                    "the column of a watermark must be a timestamp, not type %s",
                    type);
        }
        return alter(table.withTiming(table.timing()
                .withEventTime(new Timing.EventTime(
                        column, delay(name, written.get(0).value()), DEFAULT_IDLE_MILLIS, false))));
    }

    private long delay(SqlIdentifier column, SqlNode value) {
        boolean subtracts =
                Syntax.functionName(value).equals("-") && Syntax.operands(value).size() == 2;
        SqlNode time = subtracts ? Syntax.operands(value).get(0) : value;
        OptionalLong delay = !subtracts
                ? OptionalLong.of(0)
                : PlacedException.placing(
                        value,
                        () -> TimeExprs.lengthOf(Coercions.typed(
                                new ExprBinder(Binding.forView(schema, Parameters.NONE), Scope.EMPTY, "WATERMARK")
                                        .bind(Syntax.operands(value).get(1)),
                                Kind.INTERVAL)));
        if (!(time instanceof SqlIdentifier named && named.names.equals(column.names)) || delay.orElse(-1) < 0) {
            throw PlacedException.at(
                    value,
                    SqlState.INVALID_TABLE_DEFINITION,
                    "a watermark is its column, or that minus a constant interval without months or years");
        }
        return delay.orElseThrow();
    }

    private Table alter(Table table) {
        Timing.EventTime time = table.timing().eventTime();
        if (time == null) {
            options.refuse(List.of(IDLE_TIMEOUT, ADVANCE_WHEN_IDLE), "is for a table with WATERMARK FOR");
            return table;
        }
        return table.withTiming(table.timing()
                .withEventTime(new Timing.EventTime(
                        time.column(),
                        time.delayMicros(),
                        options.micros(IDLE_TIMEOUT)
                                .map(micros -> Math.max(1, micros / 1000))
                                .orElse(time.idleMillis()),
                        options.flag(ADVANCE_WHEN_IDLE).orElse(time.advancesWhenIdle()))));
    }
}
