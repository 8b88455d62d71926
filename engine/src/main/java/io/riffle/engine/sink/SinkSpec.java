package io.riffle.engine.sink;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Entry;
import io.riffle.serdes.LabelColumns;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.syntax.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A sink as the catalog has it, with the columns of its view.
 *
 * @param topicId Kafka's id of the topic that it writes, or empty
 * @param computes whether its view is a plain one, so that the plan runs for this sink alone
 * @param inputs the topics that the plan reads
 */
public record SinkSpec(
        String id,
        String name,
        String sql,
        Map<String, String> options,
        Plan plan,
        String topicId,
        boolean computes,
        List<Input> inputs) {
    /** A topic, Kafka's id of it or else an empty one, and the first offset that the plan reads of each partition. */
    public record Input(String topic, String topicId, List<Long> offsets) {}

    /** The option under which the catalog keeps the name of a sink's view. */
    public static final String VIEW = "from";

    private static final int MAX_ICEBERG_DIGITS = 38;
    private static final Pattern OWN_TOPIC = Pattern.compile(".*-table-[0-9a-f]{16}");

    /** Takes the plan that computes the sink's rows: its materialized view's, or for a plain view its own. */
    public static SinkSpec of(Entry sink, Plan plan) {
        String topicId = sink.topicIds().getOrDefault(sink.options().getOrDefault(SinkOptions.TOPIC, ""), "");
        return new SinkSpec(
                sink.id(),
                sink.name(),
                sink.relation().sql(),
                sink.paused(false).formerly("").options(),
                plan,
                topicId,
                sink.relation().plan() != null,
                inputsOf(sink));
    }

    /** This sink with the inputs of the entry whose plan computes its rows. */
    public SinkSpec reading(Entry source) {
        return new SinkSpec(id, name, sql, options, plan, topicId, computes, inputsOf(source));
    }

    private static List<Input> inputsOf(Entry source) {
        return new TreeMap<>(source.starts())
                .entrySet().stream()
                        .map(start -> new Input(
                                start.getKey(),
                                source.topicIds().getOrDefault(start.getKey(), ""),
                                // The topic of an own table has all its rows wherever it starts.
                                OWN_TOPIC.matcher(start.getKey()).matches()
                                        ? Collections.nCopies(start.getValue().size(), 0L)
                                        : start.getValue()))
                        .toList();
    }

    /** Whether the view keeps its rows only until the sink has them. It needs them if a key could come a second time. */
    boolean forgetful() {
        return computes && plan.onlyInserts() && (!hasOneRowForEachKey() || keyIsUnique());
    }

    private boolean hasOneRowForEachKey() {
        return writesTopic()
                && List.of(SinkOptions.UPSERT, SinkOptions.DEBEZIUM).contains(envelope());
    }

    /** Whether the plan shows that no two rows of the view have the same {@link #key}. */
    boolean keyIsUnique() {
        Node.View view = view();
        return view.keyIsUnique()
                && key().stream()
                                .map(view.shown()::get)
                                .filter(stored -> stored < view.keyWidth())
                                .distinct()
                                .count()
                        == view.keyWidth();
    }

    /** Whether it may start although its input has expired, or its target has rows that its view lacks. */
    public boolean allowsTruncated() {
        return (Boolean) TextForm.parse(options.getOrDefault(SinkOptions.ALLOW_TRUNCATED, "false"), Type.BOOLEAN);
    }

    public Node.View view() {
        return plan.view();
    }

    /**
     * Whether its target can take a view with other columns. Those that it has must stay in their order, and may only widen. A key
     * that has a schema must stay as it is, since its bytes would change.
     */
    public boolean canGoOnWith(List<Field> next) {
        List<Field> fields = view().fields();
        List<String> names = fields.stream().map(Field::name).toList();
        List<Field> kept =
                next.stream().filter(field -> names.contains(field.name())).toList();
        // Protobuf numbers the fields in their order.
        boolean isNumbered = Stream.of("format", "key_format").map(options::get).anyMatch("protobuf"::equals);
        if (computes
                || !kept.stream().map(Field::name).toList().equals(names)
                || (isNumbered && !next.subList(0, kept.size()).equals(kept))) {
            return fields.equals(next);
        }
        boolean hasPlainKey = options.getOrDefault("key_format", options.getOrDefault("format", "json"))
                        .equals("json")
                && !"connect".equals(options.get("dialect"));
        return IntStream.range(0, fields.size()).allMatch(column -> {
            Type from = fields.get(column).type();
            Type to = kept.get(column).type();
            boolean outgrowsIceberg =
                    !writesTopic() && to.kind() == Kind.NUMERIC && to.precision() > MAX_ICEBERG_DIGITS;
            return from.equals(to) || (from.fitsIn(to) && !outgrowsIceberg && (hasPlainKey || !key().contains(column)));
        });
    }

    /** For a topic that is not there yet. */
    int partitions() {
        return Integer.parseInt(options.getOrDefault(SinkOptions.PARTITIONS, Integer.toString(plan.buckets())));
    }

    public static boolean isForgetful(Entry entry) {
        Plan own = entry.relation().plan();
        return entry.relation().kind() == Statement.ObjectKind.SINK
                && own != null
                && of(entry, own).forgetful();
    }

    public static String viewOf(Entry sink) {
        return requireNonNull(sink.options().get(VIEW));
    }

    public boolean writesTopic() {
        return options.containsKey(SinkOptions.TOPIC);
    }

    /** Whether it writes its view's errors, and not its rows. */
    public boolean writesErrors() {
        return writesErrors(options);
    }

    public static boolean writesErrors(Map<String, String> options) {
        return SinkOptions.ERRORS.equals(options.get(SinkOptions.ENVELOPE));
    }

    public String topic() {
        return requireNonNull(options.get(SinkOptions.TOPIC));
    }

    /** The topic that gets a BEGIN and an END for each epoch. */
    public Optional<String> markerTopic() {
        return Optional.ofNullable(options.get(SinkOptions.TRANSACTION_TOPIC));
    }

    public String envelope() {
        return requireNonNull(options.get(SinkOptions.ENVELOPE));
    }

    /** The places of the key's columns among the view's, or none. */
    public List<Integer> key() {
        return SinkOptions.columns(SinkOptions.KEY, options, view().fields());
    }

    LabelColumns labels() {
        List<Field> fields = view().fields();
        return new LabelColumns(
                fields,
                SinkOptions.columns(SinkOptions.HEADERS, options, fields),
                SinkOptions.columns(SinkOptions.TIMESTAMP, options, fields));
    }

    public int formatVersion() {
        return Integer.parseInt(options.getOrDefault(SinkOptions.FORMAT_VERSION, "3"));
    }

    public String table() {
        return requireNonNull(options.get(SinkOptions.TABLE));
    }

    public String sortBy() {
        return options.getOrDefault(SinkOptions.SORT_BY, "");
    }

    public String partitionBy() {
        return options.getOrDefault(SinkOptions.PARTITION_BY, "");
    }

    public Duration commitInterval() {
        String text = options.get(SinkOptions.COMMIT_INTERVAL);
        return text != null ? SinkOptions.duration(text) : writesTopic() ? Duration.ZERO : Duration.ofMinutes(1);
    }

    /** Whether all that it wrote can be replaced, should its epoch be lost. */
    public boolean canStartOver() {
        return !writesTopic() && !forgetful();
    }
}
