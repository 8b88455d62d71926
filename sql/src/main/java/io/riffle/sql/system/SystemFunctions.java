package io.riffle.sql.system;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.QuotingFunctions;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.parse.Script;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Settings;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.system.SystemObjects.Item;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The functions that tell of the session and the catalog. Only a statement that runs once can call them. */
public final class SystemFunctions {

    public static final String RANDOM_UUID = "gen_random_uuid";

    private static final Pattern VIEW_QUERY = Pattern.compile("(?is).*?\\sas\\s*((?:select|with|values|\\().*)");

    /** The types' input and output functions, which clients tell arrays by. */
    private static final List<String> PROCEDURES = Stream.concat(
                    Stream.of("array_"), Stream.of(PgType.values()).map(PgType::typname))
            .flatMap(stem -> Stream.of("in", "out", "recv", "send").map(stem::concat))
            .toList();

    private static final Set<String> NAMES = new SystemFunctions(SystemFunctions::absent, SystemFunctions::absent)
            .all.stream().map(HostFunctions.Overload::name).collect(Collectors.toSet());

    private final Supplier<Schema> schema;
    private final Supplier<SystemObjects> objects;
    private final List<HostFunctions.Overload> all = new ArrayList<>();

    private SystemFunctions(Supplier<Schema> schema, Supplier<SystemObjects> objects) {
        this.schema = schema;
        this.objects = objects;
        defineSession();
        defineReferences();
        defineDescriptions();
        definePrivileges();
    }

    private static <T> T absent() {
        throw new IllegalStateException("only the names are wanted");
    }

    static HostFunctions of(Schema schema, Supplier<SystemObjects> objects) {
        return new HostFunctions(new SystemFunctions(() -> schema, objects).all);
    }

    public static boolean exists(String name) {
        return NAMES.contains(name);
    }

    static int procedure(String name) {
        return PROCEDURES.indexOf(name) + 1;
    }

    /** The parameters are letters: a number, a text or a boolean. Those after a bar may be left out. */
    private void define(String names, String parameters, Kind result, Function<List<Object>, @Nullable Object> body) {
        List<Kind> kinds = parameters
                .replace("|", "")
                .chars()
                .mapToObj(letter -> letter == 'n' ? Kind.BIGINT : letter == 't' ? Kind.TEXT : Kind.BOOLEAN)
                .toList();
        for (String name : names.split(" ", -1)) {
            for (int count = parameters.contains("|") ? parameters.indexOf('|') : kinds.size();
                    count <= kinds.size();
                    count++) {
                all.add(new HostFunctions.Overload(name, kinds.subList(0, count), result, body));
            }
        }
    }

    private Caller caller() {
        return schema.get().caller();
    }

    private void defineSession() {
        define("version", "", Kind.TEXT, values -> "PostgreSQL " + Settings.SERVER_VERSION + " (Riffle)");
        define("current_user current_role session_user user", "", Kind.TEXT, values -> caller().user());
        define("pg_get_userbyid", "n", Kind.TEXT, values -> caller().user());
        define("current_database current_catalog", "", Kind.TEXT, values -> caller().database());
        define(
                "current_schema",
                "",
                Kind.TEXT,
                values -> schema.get().searchPath().stream().findFirst().orElse(null));
        define(
                "current_schemas",
                "b",
                Kind.TEXT_ARRAY,
                values -> new ArrayValue(
                        Kind.TEXT,
                        Stream.concat(
                                        Stream.of(SystemObjects.CATALOG).filter(any -> (Boolean) values.get(0)),
                                        schema.get().searchPath().stream())
                                .toList()));
        define(
                "current_setting",
                "t|b",
                Kind.TEXT,
                values -> values.contains(true) && !Settings.exists((String) values.get(0))
                        ? null
                        : caller().settings().get((String) values.get(0)));
        define("set_config", "ttb", Kind.TEXT, values -> {
            Settings settings = caller().settings();
            if (settings.with((String) values.get(0), (String) values.get(1)) != settings) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error("a query cannot change a setting; SET can");
            }
            return settings.get((String) values.get(0));
        });
        define("pg_encoding_to_char", "n", Kind.TEXT, values -> values.get(0).equals(6L) ? "UTF8" : "");
        define("pg_client_encoding", "", Kind.TEXT, values -> "UTF8");
        define("pg_is_in_recovery", "", Kind.BOOLEAN, values -> false);
        define("pg_is_other_temp_schema pg_relation_is_publishable", "n", Kind.BOOLEAN, values -> false);
        define("pg_my_temp_schema", "", Kind.INTEGER, values -> 0L);
        define("pg_advisory_unlock_all", "", Kind.TEXT, values -> "");
        define(RANDOM_UUID, "", Kind.UUID, values -> UUID.randomUUID());
    }

    private void defineReferences() {
        reference(
                "regclass",
                SqlState.UNDEFINED_TABLE,
                "relation",
                name -> objects.get().item(Script.nameIn(name)).map(Item::oid),
                oid -> objects.get()
                        .item(oid)
                        .map(item ->
                                objects.get().isVisible(item) ? QuotingFunctions.name(item.name()) : qualified(item)));
        reference(
                "regnamespace",
                SqlState.INVALID_SCHEMA_NAME,
                "schema",
                name -> objects.get().namespace(String.join(".", Script.nameIn(name))),
                oid -> Optional.ofNullable(objects.get().namespaces().get(oid)).map(QuotingFunctions::name));
        reference("regtype", SqlState.UNDEFINED_OBJECT, "type", SystemFunctions::typeNamed, oid -> typeName(oid, -1));
        reference(
                "regproc",
                SqlState.UNDEFINED_FUNCTION,
                "function",
                name -> Optional.of(procedure(name.replace("pg_catalog.", ""))).filter(oid -> oid > 0),
                oid -> oid > 0 && oid <= PROCEDURES.size() ? Optional.of(PROCEDURES.get(oid - 1)) : Optional.empty());
        define(
                "parse_ident",
                "t",
                Kind.TEXT_ARRAY,
                values -> new ArrayValue(Kind.TEXT, Script.nameIn((String) values.get(0))));
        define(
                "format_type",
                "nn",
                Kind.TEXT,
                values -> typeName(number(values, 0), number(values, 1)).orElse("???"));
    }

    private void reference(
            String type,
            SqlState missing,
            String what,
            Function<String, Optional<Integer>> find,
            IntFunction<Optional<String>> name) {
        define(
                "to_" + type,
                "t",
                Kind.INTEGER,
                values -> find.apply((String) values.get(0)).map(Long::valueOf).orElse(null));
        define(type + "in", "t", Kind.INTEGER, values -> {
            String text = (String) values.get(0);
            return text.matches("\\d{1,10}")
                    ? TextForm.parse(text, Type.INTEGER)
                    : Long.valueOf(find.apply(text)
                            .orElseThrow(() -> missing.error("%s %s does not exist", what, TextForm.quote(text))));
        });
        define(
                type + "out",
                "n",
                Kind.TEXT,
                values -> name.apply(number(values, 0))
                        .orElse(number(values, 0) == 0 ? "-" : values.get(0).toString()));
    }

    private static int number(List<Object> values, int place) {
        return ((Long) values.get(place)).intValue();
    }

    private static String qualified(Item item) {
        return QuotingFunctions.name(item.schema()) + "." + QuotingFunctions.name(item.name());
    }

    private static Optional<Integer> typeNamed(String written) {
        String name = written.replace("pg_catalog.", "")
                .replaceAll("\\(.*\\)|\\[]", "")
                .toLowerCase(Locale.ROOT);
        return Stream.of(PgType.values())
                .filter(type -> name.equals(type.sqlName())
                        || name.replace("\"", "").equals(type.typname())
                        || (type == PgType.INT4 && name.equals("int")))
                .map(type -> written.endsWith("[]") ? type.arrayOid() : type.oid())
                .findFirst();
    }

    private static Optional<String> typeName(int oid, int modifier) {
        return modifier >= 0
                ? PgType.typeOf(oid, modifier).map(Type::toString)
                : Stream.of(PgType.values())
                        .filter(type -> type.oid() == oid || type.arrayOid() == oid)
                        .map(type -> type.sqlName() + (type.oid() == oid ? "" : "[]"))
                        .findFirst();
    }

    private Optional<Item> item(List<Object> values) {
        return values.get(0) instanceof String name
                ? objects.get().item(Script.nameIn(name))
                : objects.get().item(number(values, 0));
    }

    private void defineDescriptions() {
        define(
                "obj_description",
                "n|t",
                Kind.TEXT,
                values -> objects.get().comments(number(values, 0)).get(0));
        define(
                "col_description",
                "nn",
                Kind.TEXT,
                values -> objects.get().comments(number(values, 0)).get(number(values, 1)));
        define(
                "pg_table_is_visible",
                "n",
                Kind.BOOLEAN,
                values -> item(values).map(objects.get()::isVisible).orElse(null));
        define("pg_type_is_visible pg_function_is_visible pg_collation_is_visible", "n", Kind.BOOLEAN, values -> true);
        define("pg_get_expr", "tn|b", Kind.TEXT, values -> values.get(0));
        define(
                "pg_get_constraintdef",
                "n|b",
                Kind.TEXT,
                values -> item(values)
                        .filter(Item::isPrimaryKey)
                        .map(key -> "PRIMARY KEY (" + String.join(", ", keyOf(key)) + ")")
                        .orElse(null));
        define(
                "pg_get_indexdef",
                "n|nb",
                Kind.TEXT,
                values -> item(values)
                        .filter(item -> item.owner() != null)
                        .map(index -> values.size() == 1 || number(values, 1) == 0
                                ? definition(index)
                                : keyOf(index).stream()
                                        .skip(Math.max(0, number(values, 1) - 1))
                                        .findFirst()
                                        .orElse(""))
                        .orElse(null));
        for (String parameters : List.of("n|b", "t|b")) {
            // The text names what the view reads, which a limited caller may not know of.
            define(
                    "pg_get_viewdef",
                    parameters,
                    Kind.TEXT,
                    values -> item(values)
                            .map(Item::relation)
                            .filter(view -> view.kind() == Statement.ObjectKind.VIEW
                                    && !caller().access().isLimited())
                            .map(view -> " " + VIEW_QUERY.matcher(view.sql()).replaceFirst("$1") + ";")
                            .orElse(null));
        }
        // These tell of what Riffle has none of, or keeps in no file of its own.
        define("pg_table_size pg_relation_size pg_total_relation_size", "n", Kind.BIGINT, values -> null);
        define("pg_size_pretty", "n", Kind.TEXT, values -> prettySize((Long) values.get(0)));
        define("shobj_description", "nt", Kind.TEXT, values -> null);
        define("pg_get_serial_sequence", "tt", Kind.TEXT, values -> null);
        define(
                "pg_get_statisticsobjdef_columns pg_get_partkeydef pg_get_ruledef pg_get_triggerdef pg_get_function_result pg_get_function_arguments",
                "n|b",
                Kind.TEXT,
                values -> null);
    }

    private static String prettySize(long bytes) {
        List<String> units = List.of("bytes", "kB", "MB", "GB", "TB", "PB");
        int unit = 0;
        while (unit < units.size() - 1 && Math.round(Math.abs(bytes / Math.pow(1024, unit))) >= 10 * 1024) {
            unit++;
        }
        return Long.signum(bytes) * Math.round(Math.abs(bytes / Math.pow(1024, unit))) + " " + units.get(unit);
    }

    private List<String> keyOf(Item index) {
        return objects.get().columnsOf(index).stream()
                .map(field -> QuotingFunctions.name(field.name()))
                .toList();
    }

    private String definition(Item index) {
        List<String> names = keyOf(index);
        String columns = IntStream.range(0, names.size())
                .mapToObj(place -> {
                    Direction direction = index.direction(place);
                    return names.get(place)
                            + (direction.descending() ? " DESC" : "")
                            + (direction.nullsFirst() == direction.descending()
                                    ? ""
                                    : direction.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
                })
                .collect(Collectors.joining(", "));
        return "CREATE %sINDEX %s ON %s USING btree (%s)"
                .formatted(
                        index.isPrimaryKey() ? "UNIQUE " : "",
                        QuotingFunctions.name(index.name()),
                        qualified(requireNonNull(index.owner())),
                        columns);
    }

    /** Each may have the name of a user first, which counts for nothing. */
    private void definePrivileges() {
        for (String parameters : List.of("nt", "tt", "tnt", "ttt")) {
            define(
                    "has_table_privilege has_any_column_privilege",
                    parameters,
                    Kind.BOOLEAN,
                    values -> item(values.subList(values.size() - 2, values.size()))
                            .map(item -> asks(values, "select")
                                    || (caller().access().mayChange()
                                            && item.relation() != null
                                            && requireNonNull(item.relation()).isOwnTable()))
                            .orElse(null));
            define(
                    "has_schema_privilege has_database_privilege",
                    parameters,
                    Kind.BOOLEAN,
                    values -> asks(values, "usage")
                            || asks(values, "connect")
                            || caller().access().mayChange());
            define("pg_has_role", parameters, Kind.BOOLEAN, values -> true);
        }
    }

    private static boolean asks(List<Object> values, String privilege) {
        return ((String) values.get(values.size() - 1)).toLowerCase(Locale.ROOT).contains(privilege);
    }
}
