package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Casts;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Conversion;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TableComparison;
import io.riffle.core.plan.Timing;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.parse.Script;
import io.riffle.sql.parse.TableEdits;
import io.riffle.sql.parse.TableText;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** Checks a table's next definition: that of a CREATE OR REPLACE TABLE, or the one that an ALTER TABLE comes to. */
public record TableRedefinition(Relation before, Schema schema, Parameters parameters) {

    public Relation replace(Statement.CreateTable create, String text) {
        return bind(create, text, Set.of(), Map.of());
    }

    public Relation alter(Statement.AlterTable alter) {
        if (!hasWork(alter)) {
            return before.withPlan(null);
        }
        Set<String> stated = statedOptions(alter);
        String text = new TableEdits(TableEdits.listingColumns(before.sql(), table())).after(alter);
        Map<String, Expr> using = new HashMap<>();
        if (alter instanceof Statement.SetColumnType set && set.using() != null) {
            using.put(set.column().getSimple(), using(set.using()));
        }
        try {
            return bind(parse(text), text, stated, using);
        } catch (PlacedException e) {
            // Its place is one in a text that the user has not written.
            SqlNode at = alter instanceof Statement.AlterColumn change
                    ? change.column()
                    : alter instanceof Statement.AddColumn add ? add.column().name() : alter.name();
            throw new PlacedException(e.error(), at.getParserPosition());
        }
    }

    private Table table() {
        return requireNonNull(before.table());
    }

    private static Statement.CreateTable parse(String text) {
        return (Statement.CreateTable) new Script(text).parse().get(0).statement();
    }

    private static Set<String> statedOptions(Statement.AlterTable alter) {
        List<Statement.Option> options = alter instanceof Statement.SetTableOptions set
                ? set.options()
                : alter instanceof Statement.ResetTableOptions reset
                        ? reset.options().stream()
                                .map(name -> new Statement.Option((SqlIdentifier) name, name))
                                .toList()
                        : List.of();
        new WrittenOptions(options, TableBinder.OPTIONS, "ALTER TABLE");
        return options.stream().map(option -> option.name().getSimple()).collect(Collectors.toSet());
    }

    /** Whether the statement says more than how values are read. Views that read the topic themselves then cannot stay as they are. */
    public static boolean reshapes(Statement.AlterTable alter) {
        Set<String> stated = statedOptions(alter);
        return stated.isEmpty() || !ReadingBinder.OPTIONS.containsAll(stated);
    }

    private boolean hasWork(Statement.AlterTable alter) {
        List<String> names = table().fields().stream().map(Field::name).toList();
        if (alter instanceof Statement.AddColumn add) {
            boolean isThere = names.contains(add.column().name().getSimple());
            if (isThere && add.ifExists() == Statement.IfExists.FAIL) {
                throw taken(add.column().name(), before.name());
            }
            return !isThere;
        }
        if (alter instanceof Statement.DropColumn drop
                && drop.ifExists()
                && !names.contains(drop.column().getSimple())) {
            return false;
        }
        if (alter instanceof Statement.AlterColumn change) {
            int place = TableBinder.places(List.of(change.column()), table().fields())
                    .get(0);
            if (alter instanceof Statement.DropColumn) {
                refuseIfNeeded(place, change.column());
            }
        }
        return true;
    }

    public static PlacedException taken(SqlIdentifier column, String relation) {
        return PlacedException.at(
                column,
                SqlState.DUPLICATE_COLUMN,
                "column \"%s\" of relation \"%s\" already exists",
                column.getSimple(),
                relation);
    }

    private void refuseIfNeeded(int column, SqlIdentifier name) {
        Table table = table();
        Timing.EventTime time = table.timing().eventTime();
        boolean isPlain = table.plainColumns().contains(column);
        String why = table.placement().key().contains(column)
                ? "it is in the key"
                : time != null && time.column() == column
                        ? "it has the watermark"
                        : isPlain && table.reading().format() == Reading.Format.CSV
                                ? "the fields of CSV fill the columns in their order"
                                : table.fields().stream()
                                                        .filter(field -> !table.reading()
                                                                .metadata()
                                                                .containsKey(field.name()))
                                                        .toList()
                                                        .equals(List.of(
                                                                table.fields().get(column)))
                                                || table.fields().size() == 1
                                        ? "it is the only one"
                                        : null;
        if (why != null) {
            throw PlacedException.at(
                    name, SqlState.INVALID_TABLE_DEFINITION, "cannot drop column \"%s\": %s", name.getSimple(), why);
        }
    }

    /** Takes the options that count as changed even if they are written as before. */
    private Relation bind(Statement.CreateTable create, String text, Set<String> stated, Map<String, Expr> using) {
        Table old = table();
        Map<String, String> was = optionsOf(parse(TableEdits.folded(before.sql(), old)));
        Map<String, String> now = optionsOf(create);
        FormerTable former = new FormerTable(
                old, option -> !stated.contains(option) && Objects.equals(was.get(option), now.get(option)));
        if (before.isOwnTable() == (now.containsKey("topic") || now.containsKey("topic_pattern"))) {
            throw PlacedException.unsupported(
                    create.name(), "a change between one of Riffle's own tables and a table over a topic");
        }
        TableBinder.Bound bound = TableBinder.bind(create, schema, Optional.of(former));
        Table table = bound.table();
        Table next = before.isOwnTable()
                ? own(create, table, using)
                : overTopic(table.withPast(
                        new Table.Past(old.past().firstName(), table.past().fieldNames(), List.of())));
        return Relation.ofTable(
                before.id(), TableText.complete(text, bound.columns(), bound.key(), bound.options()), next, null);
    }

    private static Map<String, String> optionsOf(Statement.CreateTable create) {
        Map<String, String> options = new HashMap<>();
        create.options().forEach(option -> options.put(option.name().getSimple(), Syntax.text(option.value())));
        return options;
    }

    /** A record of CSV may lack the columns that were added after it was written. */
    private Table overTopic(Table next) {
        Table old = table();
        int width = old.reading().csv().width();
        Reading.Csv csv = next.reading().csv();
        Table same = next.topic().equals(old.topic()) ? next.withPartitions(old.partitions()) : next;
        return width > 0 && width < csv.width() && next.topic().equals(old.topic())
                ? same.withReading(next.reading().withCsv(new Reading.Csv(csv.delimiter(), width)))
                : same;
    }

    private Expr using(SqlNode written) {
        if (!before.isOwnTable()) {
            throw PlacedException.unsupported(written, "USING in a table over a topic, whose messages are read again,");
        }
        Binding binding = Binding.forOneRun(schema, parameters);
        List<Scope.Name> names = table().fields().stream()
                .map(field -> new Scope.Name(
                        before.name(), field.name(), binding.columns().fresh(field.type()), false, List.of()))
                .toList();
        List<Integer> ids = names.stream().map(name -> name.column().column()).toList();
        Expr value = new ExprBinder(binding, Scope.EMPTY.inner(names), "USING").withoutSubqueries(written);
        if (binding.readsTime() || HostFunctions.areCalledIn(value)) {
            throw PlacedException.unsupported(
                    written, "USING with anything but what the row and built-in functions give");
        }
        return value.substitute(ref -> new Expr.Ref(ids.indexOf(ref.column()), ref.type()));
    }

    /** The table keeps its topic, and gains a conversion if its rows change. */
    private Table own(Statement.CreateTable create, Table next, Map<String, Expr> using) {
        Table old = table();
        if (next.partitions() != 0 && next.partitions() != old.partitions()) {
            throw PlacedException.unsupported(create.name(), "changing the partitions of one of Riffle's own tables");
        }
        List<Integer> origins = new TableComparison(old, next).origins();
        if (!next.key().stream().map(origins::get).toList().equals(old.key())) {
            throw PlacedException.unsupported(create.name(), "changing the primary key of one of Riffle's own tables");
        }
        Defaults defaults = new Defaults(Binding.forOneRun(schema, parameters), next.fields(), create.defaults());
        List<Expr> values = new ArrayList<>();
        List<Integer> required = new ArrayList<>();
        for (int column = 0; column < origins.size(); column++) {
            int origin = origins.get(column);
            Field field = next.fields().get(column);
            SqlNode at = create.columns().get(column).name();
            Expr given = using.get(field.name());
            if (next.key().contains(column)
                    && (given != null || !staysUnique(old.fields().get(origin).type(), field.type()))) {
                throw PlacedException.unsupported(
                        at, "a change of the primary key's type that could make two keys equal");
            }
            values.add(
                    origin < 0
                            ? defaults.forEarlierRows(column)
                            : converted(given != null ? given : refTo(origin), field, at));
            if (next.required().contains(column)
                    && (given != null || !old.required().contains(origin))) {
                required.add(column);
            }
        }
        List<Conversion> conversions = new ArrayList<>(old.past().conversions());
        if (!required.isEmpty()
                || !next.fields().equals(old.fields())
                || !values.equals(IntStream.range(0, old.fields().size())
                        .mapToObj(this::refTo)
                        .toList())) {
            boolean keysStay = !next.key().isEmpty()
                    && next.key().stream()
                            .allMatch(column -> old.fields()
                                    .get(origins.get(column))
                                    .type()
                                    .fitsIn(next.fields().get(column).type()));
            conversions.add(new Conversion(
                    old.fields().stream().map(Field::type).toList(), next.fields(), values, required, !keysStay));
        }
        return next.withTopic(old.topic(), old.partitions())
                .withPast(new Table.Past(old.past().firstName(), Map.of(), conversions));
    }

    private Expr refTo(int column) {
        return new Expr.Ref(column, table().fields().get(column).type());
    }

    private static Expr converted(Expr value, Field column, SqlNode at) {
        if (!Casts.isAssignable(value.type().kind(), column.type().kind())) {
            throw PlacedException.at(
                    at,
                    SqlState.DATATYPE_MISMATCH,
                    "column \"%s\" cannot be cast automatically to type %s; say how with ALTER COLUMN ... TYPE ... USING",
                    column.name(),
                    column.type());
        }
        return PlacedException.placing(at, () -> Coercions.assign(value, column));
    }

    private static boolean staysUnique(Type from, Type to) {
        boolean isExact = from.kind().isInteger() || from.kind() == Kind.UUID;
        return from.fitsIn(to)
                || (isExact && to.kind() == Kind.TEXT)
                || (from.kind().isInteger() && to.kind().isInteger());
    }
}
