package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.engine.live.Subscription;
import io.riffle.kafka.Partition;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Follows the code blocks of a page of the manual in their order, as a reader would, in one session of an engine.
 *
 * <ul>
 *   <li>A {@code sql} block is run, or applied as a file if its first line is a comment that names one. The topics of its tables are
 *       made first. Each query must give rows, and leave none out.
 *   <li>In a {@code sh} block, {@code kcat} produces and consumes, and the SQL given to {@code psql}, {@code riffle sql} or {@code curl}
 *       is run. A view and the columns in an address must exist.
 *   <li>A block with no language is what the last of those printed, where three dots stand for anything. A statement may fail only if
 *       such a block follows, with {@code ERROR:} and the message, less its position.
 * </ul>
 */
final class ManualReader implements AutoCloseable {
    private static final Pattern BLOCK = Pattern.compile("```(\\w*)\n(.*?)```", Pattern.DOTALL);
    private static final Pattern FILE = Pattern.compile("-- \\w+\\.sql");
    private static final Pattern TOPIC =
            Pattern.compile("CREATE TABLE [^;]*\\btopic = '([^']+)'(?![^;]*wait_for_topic)");
    private static final Pattern COMMAND = Pattern.compile("(?m)^\\S(?:.*<<END\n(?s:.*?)\nEND|(?:.*\\\\\n)*.*)");
    private static final Pattern KCAT = Pattern.compile("kcat -([PC]) .*-t (\\S+)");
    private static final Pattern SQL_OPTION = Pattern.compile("^(?:psql|\\./riffle sql) .*-c '(.*?)'");
    private static final Pattern SQL_REQUEST = Pattern.compile("(?s)/v1/sql .*-d '(.*)'");
    private static final Pattern VIEW_ROUTE = Pattern.compile("/v1/views/(\\w+)/(rows|changes|errors)");
    private static final Pattern FILTER = Pattern.compile("[?&](?:_order=)?([a-z]\\w*)");
    private static final String ERROR = "ERROR: ";

    private final TestEngine engine;
    private final Session session;
    private final Consumer<SqlStatement> beforeEach;
    private String printed = "";

    /** Takes what to do before each statement. */
    ManualReader(TestEngine engine, Consumer<SqlStatement> beforeEach) {
        this.engine = engine;
        this.session = engine.engine().openSession(Caller.OWNER);
        this.beforeEach = beforeEach;
    }

    /** Each block's language is its group 1, and its text group 2. */
    static List<MatchResult> blocks(String page) {
        return BLOCK.matcher(page).results().toList();
    }

    void follow(List<MatchResult> blocks) {
        for (MatchResult block : blocks) {
            String text = block.group(2);
            switch (block.group(1)) {
                case "sql" -> sql(text);
                case "sh" -> COMMAND.matcher(text).results().forEach(command -> shell(command.group()));
                case "" -> compare(text);
                default -> {}
            }
        }
        print("");
    }

    private void print(String text) {
        assertThat(printed).as("a failure that the page does not show").doesNotStartWith(ERROR);
        printed = text;
    }

    private void compare(String shown) {
        String pattern = Stream.of(squeezed(shown).split(" ?\\.\\.\\. ?", -1))
                .map(Pattern::quote)
                .collect(Collectors.joining(".*"));
        assertThat(squeezed(printed)).matches(pattern);
        printed = "";
    }

    private static String squeezed(String text) {
        return text.strip().replaceAll("\\s+", " ");
    }

    private void sql(String text) {
        TOPIC.matcher(text).results().forEach(table -> topic(table.group(1)));
        if (FILE.matcher(text).lookingAt()) {
            apply(text);
        } else {
            run(text, List.of());
        }
    }

    private void topic(String name) {
        if (engine.broker().describe(name).isEmpty()) {
            engine.createTopic(name, 1);
        }
    }

    private void apply(String file) {
        engine.execute("");
        print(engine.engine().definitions().apply(new DefinitionFiles.Request(file, false, false)).stream()
                .map(step -> step.action().name().toLowerCase(Locale.ROOT) + " " + step.kind() + " " + step.name()
                        + (step.why().isEmpty() ? "" : ": " + step.why()))
                .collect(Collectors.joining("\n")));
    }

    private void run(String text, List<String> parameters) {
        for (Prepared prepared : session.prepare(text, List.of())) {
            SqlStatement statement = prepared.statement();
            beforeEach.accept(statement);
            engine.execute("");
            if (statement.subscribes()) {
                try (Subscription subscription = session.subscribe(prepared, parameters)) {
                    assertThat(engine.drain(subscription))
                            .as(statement.text())
                            .anyMatch(event -> event.changes().size() > 0);
                }
                continue;
            }
            try {
                Result result = session.execute(prepared, parameters);
                if (statement.isQuery()) {
                    assertThat(result.rowCount()).as(statement.text()).isPositive();
                    assertThat(result.errorCount()).as(statement.text()).isZero();
                }
                print(table(result));
            } catch (SqlException e) {
                print(ERROR + e.detail().replaceFirst(" \\(line \\d+, column \\d+\\)$", ""));
            }
        }
    }

    private static String table(Result result) {
        List<Field> columns = result.columns();
        List<String> lines = new ArrayList<>();
        if (!result.command().equals("EXPLAIN")) {
            lines.add(columns.stream().map(Field::name).collect(Collectors.joining(" | ")));
        }
        for (Batch rows : result.rows()) {
            IntStream.range(0, rows.size())
                    .mapToObj(row -> IntStream.range(0, columns.size())
                            .mapToObj(column -> {
                                Kind kind = columns.get(column).type().kind();
                                Object value = Values.get(rows.column(column), kind, row);
                                return value == null ? "" : TextForm.format(value, kind);
                            })
                            .collect(Collectors.joining(" | ")))
                    .forEach(lines::add);
        }
        return String.join("\n", lines);
    }

    private void shell(String command) {
        KCAT.matcher(command).results().forEach(kcat -> {
            if (kcat.group(1).equals("P")) {
                produce(kcat.group(2), command);
            } else {
                consume(kcat.group(2));
            }
        });
        SQL_OPTION
                .matcher(command)
                .results()
                .map(option -> option.group(1)
                        .replaceFirst("^SUBSCRIBE (\\w+)", "COPY (SUBSCRIBE SELECT * FROM $1) TO STDOUT"))
                .forEach(this::sql);
        SQL_REQUEST.matcher(command).results().forEach(body -> {
            JsonNode request = JsonMapper.shared().readTree(body.group(1));
            run(
                    request.get("sql").asString(),
                    request.path("parameters")
                            .valueStream()
                            .map(JsonNode::asString)
                            .toList());
        });
        VIEW_ROUTE.matcher(command).results().forEach(route -> {
            List<String> columns = engine.engine().view(route.group(1)).view().fields().stream()
                    .map(Field::name)
                    .toList();
            if (!route.group(2).equals("errors")) {
                FILTER.matcher(command)
                        .results()
                        .forEach(filter -> assertThat(columns).as(command).contains(filter.group(1)));
            }
        });
    }

    private void produce(String topic, String command) {
        topic(topic);
        List<String> lines = command.lines().toList();
        boolean hasKeys = lines.get(0).contains("-K '|'");
        for (String line : lines.subList(1, lines.size() - 1)) {
            int bar = hasKeys ? line.indexOf('|') : -1;
            engine.produce(
                    topic,
                    0,
                    engine.clock().toEpochMilli(),
                    hasKeys ? line.substring(0, bar).getBytes(UTF_8) : null,
                    line.substring(bar + 1).getBytes(UTF_8));
        }
    }

    private void consume(String topic) {
        engine.timeline().runFor(4000);
        print(engine.broker().read(new Partition(topic, 0), 0, 100).stream()
                .map(message -> text(message.key()) + "|" + text(message.value()))
                .collect(Collectors.joining("\n")));
        assertThat(printed).as("the messages of " + topic).isNotEmpty();
    }

    private static String text(byte @Nullable [] bytes) {
        return new String(requireNonNull(bytes), UTF_8);
    }

    @Override
    public void close() {
        session.close();
    }
}
