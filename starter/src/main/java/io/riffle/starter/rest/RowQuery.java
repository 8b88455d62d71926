package io.riffle.starter.rest;

import io.riffle.core.batch.Direction;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.util.MultiValueMap;

/**
 * What the parameters of a read ask for.
 *
 * @param excerpt of the view's shown columns
 * @param order by the places of those
 */
record RowQuery(Excerpt excerpt, List<RowQuery.Sort> order) {

    private static final Map<String, String> COMPARISONS = Map.of("gt", ">", "gte", ">=", "lt", "<", "lte", "<=");
    private static final Pattern SORT = Pattern.compile("(?i)(.*?)(?:[. ](asc|desc))?(?:[. ]nulls ?(first|last))?");

    record Sort(int column, Direction direction) {}

    /** A request's parameters, none of which may be given twice. */
    static Map<String, String> single(MultiValueMap<String, String> query) {
        Map<String, String> all = new TreeMap<>();
        query.forEach((parameter, values) -> {
            if (values.size() > 1) {
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "parameter %s is given more than once", TextForm.quote(parameter));
            }
            all.put(parameter, values.get(0));
        });
        return all;
    }

    /** The exact name of a column is always that column. */
    static RowQuery of(List<Field> fields, Map<String, String> parameters) {
        Excerpt all = Excerpt.of(fields);
        List<String> names = all.names();
        List<Expr> conditions = new ArrayList<>();
        List<Integer> columns = IntStream.range(0, names.size()).boxed().toList();
        List<Sort> order = List.of();
        for (Map.Entry<String, String> parameter : parameters.entrySet()) {
            String name = parameter.getKey();
            String text = parameter.getValue();
            if (!names.contains(name) && name.equals("_columns")) {
                columns = items(text, name).stream()
                        .map(column -> place(column, names))
                        .distinct()
                        .toList();
            } else if (!names.contains(name) && name.equals("_order")) {
                order = items(text, name).stream()
                        .map(item -> sort(item, fields, names))
                        .toList();
            } else {
                boolean hasSuffix = !names.contains(name) && name.matches("(?s).+\\.(gte?|lte?|in|is)");
                int dot = hasSuffix ? name.lastIndexOf('.') : name.length();
                Expr column = all.values().get(place(name.substring(0, dot), names));
                try {
                    conditions.add(condition(column, hasSuffix ? name.substring(dot + 1) : "", text));
                } catch (SqlException e) {
                    throw e.within("column \"" + name.substring(0, dot) + "\"");
                }
            }
        }
        return new RowQuery(
                new Excerpt(
                        columns.stream().map(names::get).toList(),
                        columns.stream().map(all.values()::get).toList(),
                        Expr.and(conditions)),
                order);
    }

    private static int place(String name, List<String> names) {
        if (!names.contains(name)) {
            throw SqlState.UNDEFINED_COLUMN.error(
                    "column %s does not exist; the view has %s", TextForm.quote(name), String.join(", ", names));
        }
        return names.indexOf(name);
    }

    /** A list is written as the inside of an array is. */
    private static List<String> items(String list, String parameter) {
        List<String> items;
        try {
            items = ((ArrayValue) TextForm.parse("{" + list + "}", Type.TEXT.array()))
                    .elements().stream().map(String::valueOf).toList();
        } catch (SqlException e) {
            items = List.of();
        }
        if (items.isEmpty()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("%s takes names with commas between them", parameter);
        }
        return items;
    }

    private static Sort sort(String item, List<Field> fields, List<String> names) {
        Matcher parts = SORT.matcher(item);
        boolean isPlain = names.contains(item) || !parts.matches();
        int column = place(isPlain ? item : parts.group(1), names);
        requireOrder(fields.get(column).type());
        boolean descending = !isPlain && "desc".equalsIgnoreCase(parts.group(2));
        return new Sort(
                column,
                Direction.of(
                        descending,
                        isPlain || parts.group(3) == null
                                ? descending
                                : parts.group(3).equalsIgnoreCase("first")));
    }

    private static void requireOrder(Type type) {
        if (type.kind() == Kind.JSON || type.kind() == Kind.JSON_ARRAY) {
            throw SqlState.UNDEFINED_FUNCTION.error("type %s has no order", type);
        }
    }

    private static Expr condition(Expr column, String suffix, String text) {
        Type type = Type.of(column.type().kind());
        if (suffix.equals("in")) {
            return Expr.test(
                    Forms.ANY,
                    column,
                    Expr.Literal.of(TextForm.parse("{" + text + "}", type.array()), type.array()),
                    new Expr.Literal(Forms.EQUALS, Type.TEXT));
        }
        if (suffix.equals("is")) {
            String word = text.toLowerCase(Locale.ROOT);
            if (word.matches("(not[ ._]?)?null")) {
                Expr isNull = Expr.test(Forms.IS_NULL, column);
                return word.equals("null") ? isNull : Expr.test(Forms.NOT, isNull);
            }
            if (type.kind() != Kind.BOOLEAN || !word.matches("true|false")) {
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        ".is takes null or not_null, and for a boolean true or false");
            }
        } else if (!suffix.isEmpty()) {
            requireOrder(type);
        }
        return Expr.test(
                COMPARISONS.getOrDefault(suffix, Forms.EQUALS),
                column,
                Expr.Literal.of(TextForm.parse(text, type), type));
    }
}
