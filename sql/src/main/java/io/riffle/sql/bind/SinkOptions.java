package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Plan;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.Field;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.calcite.sql.SqlNode;

/** Checks the options of a sink, as far as that needs no knowledge of Iceberg. */
public final class SinkOptions {
    public static final String TABLE = "iceberg_table";
    public static final String SORT_BY = "sort_by";
    public static final String PARTITION_BY = "partition_by";
    public static final String FORMAT_VERSION = "format_version";
    public static final String COMMIT_INTERVAL = "commit_interval";
    public static final String ALLOW_TRUNCATED = "allow_truncated";

    public static final String TOPIC = "topic";
    public static final String ENVELOPE = "envelope";
    public static final String KEY = "key";
    public static final String PARTITIONS = "partitions";
    public static final String HEADERS = "headers";
    public static final String TIMESTAMP = "timestamp";
    public static final String TRANSACTION_TOPIC = TimingBinder.TRANSACTION_TOPIC;

    private static final String EMIT = "emit";

    public static final String DIFF = "diff";
    public static final String UPSERT = "upsert";
    public static final String DEBEZIUM = "debezium";
    public static final String APPEND = "append";

    /** The envelope that the catalog has for a sink of a view's errors. No statement can name it. */
    public static final String ERRORS = "errors";

    /** The options that a sink can change without starting anew. */
    public static final List<String> ALTERABLE = List.of(SORT_BY, COMMIT_INTERVAL);

    private static final int MAX_PARTITIONS = 10_000;
    private static final Pattern NAME =
            Pattern.compile("\\G\\s*(?:\"((?:[^\"]|\"\")++)\"|([^\\s,\"]++))\\s*(?:,(?!$)|$)");
    private static final List<String> FORMATS = List.of("json", "avro", "protobuf");
    private static final Map<String, List<String>> CHOICES = Map.of(
            ENVELOPE,
            List.of(DIFF, UPSERT, DEBEZIUM, APPEND),
            "format",
            FORMATS,
            "key_format",
            FORMATS,
            "dialect",
            List.of("plain", "connect"),
            EMIT,
            List.of("first"));

    private SinkOptions() {}

    private static Optional<SqlNode> written(Statement.CreateSink create, String option) {
        return create.options().stream()
                .filter(each -> each.name().getSimple().equals(option))
                .map(Statement.Option::value)
                .findFirst();
    }

    /** How a sink's options would have its rows come so that none ever goes, if they ask for that. */
    public static Optional<Rel.Emit.Mode> emitMode(Statement.CreateSink create) {
        if (create.ofErrors()) {
            return Optional.empty();
        }
        return written(create, EMIT).isPresent() && written(create, KEY).isPresent()
                ? Optional.of(Rel.Emit.Mode.FIRST)
                : written(create, ENVELOPE)
                        .map(Syntax::text)
                        .filter(APPEND::equals)
                        .map(any -> Rel.Emit.Mode.APPEND);
    }

    /** All rows of a sink's view, as they come in such a way. */
    public static Query emitted(Statement.CreateSink create, Rel.Emit.Mode mode, Binding binding) {
        Query all = QueryBinder.bind(binding, Syntax.selectFrom(create.view(), null));
        Computed computed = new Computed(binding.columns(), all.rel());
        all.shown().forEach(computed::column);
        List<Expr.Ref> key = written(create, KEY).stream()
                .filter(any -> mode == Rel.Emit.Mode.FIRST)
                .flatMap(text ->
                        PlacedException.placing(text, () -> columns(KEY, Map.of(KEY, Syntax.text(text)), all.fields()))
                                .stream())
                .map(place -> computed.column(all.shown().get(place).canonical()))
                .toList();
        return new Query(new Rel.Emit(computed.rel(), mode, key, 0), all.names(), all.shown(), List.of());
    }

    /** Takes the plan of the sink's view, and the topics on which that rests. */
    public static Map<String, String> ofCreate(Statement.CreateSink create, Plan plan, Set<String> topics) {
        if (create.ofErrors()) {
            return ofErrors(create, plan, topics);
        }
        if (create.options().stream()
                .anyMatch(option -> option.name().getSimple().equals(TOPIC))) {
            return ofTopic(create, plan, topics);
        }
        if (create.options().stream()
                .noneMatch(option -> option.name().getSimple().equals(TABLE))) {
            throw PlacedException.at(
                    create.name(), SqlState.INVALID_PARAMETER_VALUE, "a sink needs the option %s or %s", TOPIC, TABLE);
        }
        Map<String, String> options = check(
                create.options(),
                List.of(TABLE, SORT_BY, PARTITION_BY, FORMAT_VERSION, COMMIT_INTERVAL, ALLOW_TRUNCATED),
                "a sink to an Iceberg table");
        if ("2".equals(options.get(FORMAT_VERSION)) && !plan.onlyInserts()) {
            throw PlacedException.at(
                    create.name(),
                    SqlState.INVALID_PARAMETER_VALUE,
                    "%s 2 is for a view that only gains rows, and rows of this view can go",
                    FORMAT_VERSION);
        }
        return options;
    }

    private static Map<String, String> ofErrors(Statement.CreateSink create, Plan plan, Set<String> topics) {
        Map<String, String> options =
                check(create.options(), List.of(TOPIC, PARTITIONS, COMMIT_INTERVAL), "a sink of errors");
        if (!options.containsKey(TOPIC)) {
            throw PlacedException.at(
                    create.name(), SqlState.INVALID_PARAMETER_VALUE, "a sink of errors needs the option %s", TOPIC);
        }
        if (plan.isOutdated()) {
            throw PlacedException.at(
                    create.view(),
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "the view keeps no messages with its errors, as an earlier release planned it; replace it first");
        }
        for (Statement.Option option : create.options()) {
            PlacedException.placing(
                    option.value(), () -> checkTopicOption(option.name().getSimple(), options, plan, topics));
        }
        options.put(ENVELOPE, ERRORS);
        return options;
    }

    private static Map<String, String> ofTopic(Statement.CreateSink create, Plan plan, Set<String> topics) {
        Map<String, String> options = check(
                create.options(),
                List.of(
                        TOPIC,
                        ENVELOPE,
                        KEY,
                        EMIT,
                        "format",
                        "key_format",
                        "dialect",
                        HEADERS,
                        TIMESTAMP,
                        TRANSACTION_TOPIC,
                        PARTITIONS,
                        COMMIT_INTERVAL,
                        ALLOW_TRUNCATED),
                "a sink to a topic");
        String envelope = options.computeIfAbsent(
                ENVELOPE, unused -> options.containsKey(EMIT) ? APPEND : options.containsKey(KEY) ? UPSERT : DIFF);
        for (Statement.Option option : create.options()) {
            PlacedException.placing(
                    option.value(), () -> checkTopicOption(option.name().getSimple(), options, plan, topics));
        }
        options.computeIfPresent(
                TRANSACTION_TOPIC, (name, topic) -> topic.equalsIgnoreCase(TimingBinder.NONE) ? null : topic);
        if (!options.containsKey(KEY) && (envelope.equals(UPSERT) || envelope.equals(DEBEZIUM))) {
            throw PlacedException.at(
                    create.name(),
                    SqlState.INVALID_PARAMETER_VALUE,
                    "the envelope %s needs the option %s",
                    envelope,
                    KEY);
        }
        return options;
    }

    private static String checkTopicOption(String name, Map<String, String> options, Plan plan, Set<String> topics) {
        String value = requireNonNull(options.get(name));
        List<String> choices = CHOICES.getOrDefault(name, List.of(value));
        if (!choices.contains(value)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("%s must be one of %s", name, String.join(", ", choices));
        } else if (name.equals(KEY) || name.equals(HEADERS)) {
            columns(name, options, plan.view().fields());
        } else if (name.equals(TIMESTAMP)
                && !isOneTimestamp(
                        columns(name, options, plan.view().fields()),
                        plan.view().fields())) {
            throw SqlState.DATATYPE_MISMATCH.error(
                    "%s must name one column of type timestamptz or timestamp", TIMESTAMP);
        } else if (name.equals(ENVELOPE) && value.equals(APPEND) && !plan.onlyInserts()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "the envelope append cannot say that a row has gone, as rows of this view can. Give the view EMIT FINAL, join tables FOR SYSTEM_TIME AS OF now(), or give the sink emit = 'first'");
        } else if (name.equals(EMIT) && !(APPEND.equals(options.get(ENVELOPE)) && options.containsKey(KEY))) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("%s needs the option %s, and the envelope append", EMIT, KEY);
        } else if (name.equals(PARTITIONS)
                && !(value.matches("[1-9][0-9]{0,4}") && Integer.parseInt(value) <= MAX_PARTITIONS)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("%s must be between 1 and %s", PARTITIONS, MAX_PARTITIONS);
        } else if (name.equals(TRANSACTION_TOPIC)
                && (!DEBEZIUM.equals(options.get(ENVELOPE)) || value.equals(options.get(TOPIC)))) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "%s is for the envelope debezium, and names another topic than that of the events",
                    TRANSACTION_TOPIC);
        } else if ((name.equals(TOPIC) || name.equals(TRANSACTION_TOPIC))
                && isRead(TopicSet.checkName(value), topics)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "the view reads topic \"%s\", so its sink cannot write there", value);
        }
        return value;
    }

    private static boolean isRead(String topic, Set<String> read) {
        return read.stream().anyMatch(name -> TopicSet.covers(name, topic));
    }

    private static boolean isOneTimestamp(List<Integer> columns, List<Field> fields) {
        return columns.size() == 1 && fields.get(columns.get(0)).type().kind().isTimestamp();
    }

    /** The places among a view's columns of those that an option names. */
    public static List<Integer> columns(String option, Map<String, String> options, List<Field> fields) {
        String text = options.get(option);
        if (text == null) {
            return List.of();
        }
        List<String> names = fields.stream().map(Field::name).toList();
        Set<Integer> places = new LinkedHashSet<>();
        int end = -1;
        for (Matcher found = NAME.matcher(text); found.find(); end = found.end()) {
            String name = found.group(1) != null
                    ? found.group(1).replace("\"\"", "\"")
                    : found.group(2).toLowerCase(Locale.ROOT);
            if (!names.contains(name)) {
                throw SqlState.UNDEFINED_COLUMN.error(
                        "column %s does not exist; the view has %s", TextForm.quote(name), String.join(", ", names));
            }
            places.add(names.indexOf(name));
        }
        if (end != text.length()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("%s must list columns, with commas between", option);
        }
        return List.copyOf(places);
    }

    public static Map<String, String> ofAlter(Statement.AlterSink alter) {
        return check(alter.options(), ALTERABLE, "ALTER SINK");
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
        WrittenOptions checked = new WrittenOptions(written, known, taker);
        checked.flag(ALLOW_TRUNCATED);
        checked.choice(FORMAT_VERSION, List.of("2", "3"));
        checked.find(COMMIT_INTERVAL)
                .ifPresent(value -> PlacedException.placing(value, () -> duration(Syntax.text(value))));
        Map<String, String> options = new TreeMap<>();
        written.forEach(option -> options.put(option.name().getSimple(), Syntax.text(option.value())));
        return options;
    }
}
