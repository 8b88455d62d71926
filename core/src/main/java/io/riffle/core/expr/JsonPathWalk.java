package io.riffle.core.expr;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.JsonPath.Accessor;
import io.riffle.core.expr.JsonPath.Condition;
import io.riffle.core.expr.JsonPath.Node;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Numerics;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows one path through one document. Items are handed on one by one, to a taker that returns true once it has
 * enough. So what comes before a failure counts, and what comes after the item that decides is not looked at.
 */
final class JsonPathWalk {
    private static final long MAX_STEPS = 10_000_000;

    /** A failure that makes a condition unknown, and that a silent function passes over. */
    private static final class Mismatch extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final SqlException error;

        Mismatch(SqlException error) {
            super(null, null, false, false);
            this.error = error;
        }
    }

    /**
     * What a part of the path sees.
     *
     * @param last the index of the last element of the innermost array that is being subscripted
     */
    private record Place(Jsonb current, int last) {}

    private final JsonPath path;
    private final Jsonb root;
    private final @Nullable Jsonb variables;
    private final boolean isSilent;

    /** Whether an item of the wrong shape gives nothing. That is so in a lax path, and after {@code .**} in any. */
    private boolean forgives;

    private long steps;

    /** If there are no variables at all, each is null. */
    JsonPathWalk(JsonPath path, Jsonb root, @Nullable Jsonb variables, boolean isSilent) {
        if (variables != null && variables.shape() != Jsonb.Shape.OBJECT) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("the variables of a JSON path must be an object");
        }
        this.path = path;
        this.root = root;
        this.variables = variables;
        this.isSilent = isSilent;
        this.forgives = path.isLax();
    }

    List<Jsonb> items() {
        List<Jsonb> items = new ArrayList<>();
        silenced(() -> give(path.root(), new Place(root, 0), item -> !items.add(item)));
        return items;
    }

    @Nullable
    Boolean exists() {
        return silenced(() -> exists(path.root(), new Place(root, 0)));
    }

    @Nullable
    Boolean match() {
        List<Jsonb> items = items();
        boolean isTruth = items.size() == 1
                && EnumSet.of(Jsonb.Shape.BOOLEAN, Jsonb.Shape.NULL)
                        .contains(items.get(0).shape());
        if (!isTruth && !isSilent) {
            throw SqlState.SINGLETON_SQL_JSON_ITEM_REQUIRED.error("single boolean result is expected");
        }
        return isTruth ? (Boolean) items.get(0).tree() : null;
    }

    private @Nullable Boolean silenced(Supplier<Boolean> work) {
        try {
            return work.get();
        } catch (Mismatch e) {
            if (isSilent) {
                return null;
            }
            throw e.error;
        }
    }

    /** A strict path must be free of errors to its end. */
    private boolean exists(Node node, Place place) {
        return path.isLax()
                ? give(node, place, item -> true)
                : !all(node, place, false).isEmpty();
    }

    private List<Jsonb> all(Node node, Place place, boolean unwraps) {
        List<Jsonb> items = new ArrayList<>();
        give(node, place, item -> {
            items.addAll(unwraps ? unwrapped(item) : List.of(item));
            return false;
        });
        return items;
    }

    private List<Jsonb> unwrapped(Jsonb item) {
        return path.isLax() && item.shape() == Jsonb.Shape.ARRAY ? item.elements() : List.of(item);
    }

    private boolean give(Node node, Place place, Predicate<Jsonb> taker) {
        if (node instanceof JsonPath.Access access) {
            return give(access.of(), place, item -> access(access.accessor(), item, place, taker));
        } else if (node instanceof JsonPath.Context context) {
            return taker.test(
                    switch (context) {
                        case ROOT -> root;
                        case CURRENT -> place.current();
                        case LAST -> Jsonb.of(BigDecimal.valueOf(place.last()));
                    });
        } else if (node instanceof JsonPath.Constant constant) {
            return taker.test(constant.value());
        } else if (node instanceof JsonPath.Variable variable) {
            return taker.test(Optional.ofNullable(variables == null ? Jsonb.of(null) : variables.field(variable.name()))
                    .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error(
                            "could not find jsonpath variable \"%s\"", variable.name())));
        } else if (node instanceof JsonPath.Signed signed) {
            return all(signed.of(), place, true).stream()
                    .map(item -> number(item, "a sign"))
                    .anyMatch(number -> taker.test(Jsonb.of(signed.isNegative() ? number.negate() : number)));
        } else if (node instanceof JsonPath.Arithmetic arithmetic) {
            return taker.test(compute(arithmetic, place));
        } else if (node instanceof Condition condition) {
            return taker.test(Jsonb.of(test(condition, place)));
        }
        throw new IllegalArgumentException(node.toString());
    }

    private Jsonb compute(JsonPath.Arithmetic arithmetic, Place place) {
        List<Jsonb> lefts = all(arithmetic.left(), place, true);
        List<Jsonb> rights = all(arithmetic.right(), place, true);
        String what = "an operand of " + arithmetic.operator();
        BigDecimal left = onlyNumber(lefts, SqlState.SINGLETON_SQL_JSON_ITEM_REQUIRED, what);
        BigDecimal right = onlyNumber(rights, SqlState.SINGLETON_SQL_JSON_ITEM_REQUIRED, what);
        return computed(() -> switch (arithmetic.operator()) {
            case '+' -> Numerics.add(left, right);
            case '-' -> Numerics.add(left, right.negate());
            case '*' -> Numerics.multiply(left, right);
            case '/' -> Numerics.divide(left, right);
            default -> Numerics.remainder(left, right);
        });
    }

    private static Jsonb computed(Supplier<Object> number) {
        try {
            return Jsonb.of(number.get());
        } catch (SqlException e) {
            throw new Mismatch(e);
        }
    }

    private static BigDecimal onlyNumber(List<Jsonb> items, SqlState state, String what) {
        if (items.size() != 1 || items.get(0).shape() != Jsonb.Shape.NUMBER) {
            throw new Mismatch(state.error("in a JSON path, %s must be a single number", what));
        }
        return number(items.get(0), what);
    }

    private static BigDecimal number(Jsonb item, String what) {
        if (item.tree() instanceof BigDecimal number) {
            return number;
        }
        throw new Mismatch(
                SqlState.NON_NUMERIC_SQL_JSON_ITEM.error("in a JSON path, %s can only be applied to a number", what));
    }

    private boolean access(Accessor accessor, Jsonb item, Place place, Predicate<Jsonb> taker) {
        step();
        if (accessor instanceof JsonPath.Descendants descendants) {
            return descend(descendants, item, 0, taker);
        }
        if (accessor == JsonPath.Method.TYPE) {
            return taker.test(Jsonb.of(item.shape().name().toLowerCase(Locale.ROOT)));
        }
        if (accessor != JsonPath.Every.ELEMENT
                && accessor != JsonPath.Method.SIZE
                && !(accessor instanceof JsonPath.Elements)) {
            return unwrapped(item).stream().anyMatch(each -> accessOne(accessor, each, place, taker));
        }
        if (item.shape() != Jsonb.Shape.ARRAY && !path.isLax()) {
            return nothing(SqlState.SQL_JSON_ARRAY_NOT_FOUND, "a subscript or size() can only be applied to an array");
        }
        List<Jsonb> elements = item.shape() == Jsonb.Shape.ARRAY ? item.elements() : List.of(item);
        if (accessor instanceof JsonPath.Elements picked) {
            Place inner = new Place(place.current(), elements.size() - 1);
            return picked.ranges().stream()
                    .anyMatch(range -> pick(range, elements, inner).stream().anyMatch(taker));
        }
        return accessor == JsonPath.Method.SIZE
                ? taker.test(Jsonb.of(BigDecimal.valueOf(elements.size())))
                : elements.stream().anyMatch(taker);
    }

    /** For the accessors that a lax path applies to each element of an array. */
    private boolean accessOne(Accessor accessor, Jsonb item, Place place, Predicate<Jsonb> taker) {
        step();
        if (accessor instanceof JsonPath.Filter filter) {
            return Boolean.TRUE.equals(test(filter.condition(), new Place(item, place.last()))) && taker.test(item);
        }
        if (accessor instanceof JsonPath.Method method) {
            return taker.test(apply(method, item));
        }
        if (accessor instanceof JsonPath.Key key) {
            Jsonb found = item.field(key.name());
            return found != null
                    ? taker.test(found)
                    : nothing(
                            SqlState.SQL_JSON_MEMBER_NOT_FOUND,
                            "there is no object with the key " + TextForm.quote(key.name()));
        }
        return item.shape() == Jsonb.Shape.OBJECT
                ? item.fields().values().stream().anyMatch(taker)
                : nothing(SqlState.SQL_JSON_OBJECT_NOT_FOUND, ".* can only be applied to an object");
    }

    private List<Jsonb> pick(JsonPath.Range range, List<Jsonb> elements, Place place) {
        int first = index(range.first(), place);
        int last = index(range.last(), place);
        if (first < 0 || first > last || last >= elements.size()) {
            nothing(SqlState.INVALID_SQL_JSON_SUBSCRIPT, "a subscript is out of bounds");
        }
        int end = Math.max(-1, Math.min(last, elements.size() - 1)) + 1;
        return elements.subList(Math.min(end, Math.max(0, first)), end);
    }

    private int index(Node node, Place place) {
        BigInteger index = onlyNumber(all(node, place, false), SqlState.INVALID_SQL_JSON_SUBSCRIPT, "a subscript")
                .toBigInteger();
        if (index.bitLength() >= Integer.SIZE) {
            throw new Mismatch(
                    SqlState.INVALID_SQL_JSON_SUBSCRIPT.error("in a JSON path, a subscript is out of integer range"));
        }
        return index.intValue();
    }

    private boolean descend(JsonPath.Descendants range, Jsonb item, int depth, Predicate<Jsonb> taker) {
        step();
        boolean isLeafWanted = range.least() == JsonPath.Descendants.DEEPEST
                && range.most() == range.least()
                && depth > 0
                && item.isScalar();
        if (depth >= range.least() || isLeafWanted) {
            boolean before = forgives;
            forgives = true;
            try {
                if (taker.test(item)) {
                    return true;
                }
            } finally {
                forgives = before;
            }
        }
        if (item.isScalar() || depth >= range.most()) {
            return false;
        }
        return (item.shape() == Jsonb.Shape.ARRAY
                        ? item.elements()
                        : item.fields().values())
                .stream().anyMatch(inner -> descend(range, inner, depth + 1, taker));
    }

    private static Jsonb apply(JsonPath.Method method, Jsonb item) {
        if (method == JsonPath.Method.DOUBLE && item.tree() instanceof String text) {
            return computed(() -> {
                if (!Double.isFinite((Double) TextForm.parse(text, Type.DOUBLE))) {
                    throw SqlState.NON_NUMERIC_SQL_JSON_ITEM.error(
                            "in a JSON path, double() must give a finite number");
                }
                return Casts.toNumeric((Double) TextForm.parse(text, Type.DOUBLE), Kind.DOUBLE);
            });
        }
        BigDecimal number = number(item, method.name().toLowerCase(Locale.ROOT) + "()");
        return computed(() -> switch (method) {
            case ABS -> number.abs();
            case FLOOR -> Numerics.round(number, 0, RoundingMode.FLOOR);
            case CEILING -> Numerics.round(number, 0, RoundingMode.CEILING);
            case DOUBLE -> {
                TextForm.parse(number.toString(), Type.DOUBLE);
                yield number;
            }
            case TYPE, SIZE -> throw new IllegalArgumentException(method + " takes any item");
        });
    }

    /** Gives no item, or fails. */
    private boolean nothing(SqlState state, String cause) {
        if (!forgives) {
            throw new Mismatch(state.error("in a strict JSON path, %s", cause));
        }
        return false;
    }

    private void step() {
        if (++steps > MAX_STEPS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("the JSON path takes more than %s steps", MAX_STEPS);
        }
    }

    private @Nullable Boolean test(Condition condition, Place place) {
        if (condition instanceof JsonPath.Junction junction) {
            Boolean decisive = junction.decisive();
            Boolean left = test(junction.left(), place);
            Boolean right = decisive.equals(left) ? left : test(junction.right(), place);
            return decisive.equals(right) || left != null ? right : null;
        } else if (condition instanceof JsonPath.Not not) {
            Boolean inner = test(not.of(), place);
            return inner == null ? null : (Boolean) !inner;
        } else if (condition instanceof JsonPath.IsUnknown unknown) {
            return test(unknown.of(), place) == null;
        }
        try {
            return testItems(condition, place);
        } catch (Mismatch e) {
            return null;
        }
    }

    private @Nullable Boolean testItems(Condition condition, Place place) {
        if (condition instanceof JsonPath.Exists exists) {
            return exists(exists.of(), place);
        } else if (condition instanceof JsonPath.Comparison comparison) {
            return anyPair(
                    all(comparison.left(), place, true),
                    all(comparison.right(), place, true),
                    (left, right) -> compare(comparison.operator(), left, right));
        } else if (condition instanceof JsonPath.StartsWith starts) {
            return anyPair(
                    all(starts.whole(), place, true),
                    all(starts.start(), place, false),
                    (whole, start) -> whole.tree() instanceof String text && start.tree() instanceof String prefix
                            ? (Boolean) text.startsWith(prefix)
                            : null);
        } else if (condition instanceof JsonPath.Matches matches) {
            return anyPair(
                    all(matches.text(), place, true),
                    List.of(root),
                    (item, unused) -> item.tree() instanceof String text
                            ? (Boolean) matches.pattern().isFoundIn(text)
                            : null);
        }
        throw new IllegalArgumentException(condition.toString());
    }

    /** In a lax path a pair that passes outweighs one that cannot be tested, and in a strict one it is the other way round. */
    private @Nullable Boolean anyPair(
            List<Jsonb> lefts, List<Jsonb> rights, BiFunction<Jsonb, Jsonb, @Nullable Boolean> test) {
        boolean found = false;
        boolean unknown = false;
        for (Jsonb left : lefts) {
            for (Jsonb right : rights) {
                step();
                Boolean holds = test.apply(left, right);
                unknown |= holds == null;
                found |= Boolean.TRUE.equals(holds);
            }
        }
        return unknown && !(found && path.isLax()) ? null : (Boolean) found;
    }

    private static @Nullable Boolean compare(String operator, Jsonb left, Jsonb right) {
        if (left.shape() != right.shape()) {
            return left.shape() == Jsonb.Shape.NULL || right.shape() == Jsonb.Shape.NULL
                    ? (Boolean) operator.equals("<>")
                    : null;
        }
        return left.isScalar()
                ? (Boolean) (operator.indexOf("<=>".charAt(1 + Integer.signum(Values.compare(left, right, Kind.JSONB))))
                        >= 0)
                : null;
    }
}
