package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Checks the options of a sink, as far as that needs no knowledge of Iceberg. */
public final class SinkOptions {
    public static final String TABLE = "iceberg_table";
    public static final String SORT_BY = "sort_by";
    public static final String PARTITION_BY = "partition_by";
    public static final String COMMIT_INTERVAL = "commit_interval";

    private SinkOptions() {}

    public static Map<String, String> ofCreate(Statement.CreateSink create) {
        for (Statement.Option option : create.options()) {
            if (option.name().getSimple().equals("topic")) {
                throw PlacedException.unsupported(option.name(), "a sink to a Kafka topic");
            }
        }
        Map<String, String> options =
                check(create.options(), List.of(TABLE, SORT_BY, PARTITION_BY, COMMIT_INTERVAL), "a sink");
        if (!options.containsKey(TABLE)) {
            throw PlacedException.at(
                    create.name(), SqlState.INVALID_PARAMETER_VALUE, "a sink needs the option %s", TABLE);
        }
        return options;
    }

    public static Map<String, String> ofAlter(Statement.AlterSink alter) {
        return check(alter.options(), List.of(SORT_BY, COMMIT_INTERVAL), "ALTER SINK");
    }

    /** The length of an interval's text. */
    public static Duration duration(String text) {
        Interval interval = ((Interval) TextForm.parse(text, Type.of(Kind.INTERVAL))).canonical();
        Duration duration = Duration.ofDays(interval.days()).plus(interval.micros(), ChronoUnit.MICROS);
        if (duration.isNegative() || duration.isZero() || duration.toDays() > 365) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("%s must be above zero and at most a year", COMMIT_INTERVAL);
        }
        return duration;
    }

    private static Map<String, String> check(List<Statement.Option> written, List<String> known, String taker) {
        Map<String, String> options = new TreeMap<>();
        for (Statement.Option option : written) {
            String name = option.name().getSimple();
            if (!known.contains(name)) {
                throw PlacedException.at(
                        option.name(),
                        SqlState.INVALID_PARAMETER_VALUE,
                        "unrecognized option \"%s\"; %s takes %s",
                        name,
                        taker,
                        String.join(", ", known));
            }
            if (options.put(name, Syntax.text(option.value())) != null) {
                throw PlacedException.at(
                        option.name(),
                        SqlState.INVALID_PARAMETER_VALUE,
                        "option \"%s\" specified more than once",
                        name);
            }
            if (name.equals(COMMIT_INTERVAL)) {
                PlacedException.placing(option.value(), () -> duration(Syntax.text(option.value())));
            }
        }
        return options;
    }
}
