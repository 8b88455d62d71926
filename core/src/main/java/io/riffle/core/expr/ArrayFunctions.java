package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.INTEGER_ARRAY;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions on arrays. Each is defined for every kind of element. */
final class ArrayFunctions {
    private ArrayFunctions() {}

    static void defineIn(Functions all) {
        for (Kind element : Kind.elements()) {
            defineParts(all, element, element.array());
            defineSearches(all, element, element.array());
            defineChanges(all, element, element.array());
        }
        all.define("string_to_array", TEXT_ARRAY, TEXT, TEXT).onNullable(1, ArrayFunctions::split);
        all.define("string_to_array", TEXT_ARRAY, TEXT, TEXT, TEXT).onNullable(1, ArrayFunctions::split);
        Function<Kernels.Arguments, Expansion> parts =
                values -> Expansion.of(split(values).elements());
        all.define("string_to_table", TEXT, TEXT, TEXT).expandsNullable(1, call -> parts);
        all.define("string_to_table", TEXT, TEXT, TEXT, TEXT).expandsNullable(1, call -> parts);
    }

    private static void defineParts(Functions all, Kind element, Kind array) {
        Function<List<Expr>, Type> ofElements =
                arguments -> arguments.get(0).type().element();
        all.define("unnest", element, array)
                .typed(ofElements)
                .expands(values -> Expansion.of(values.array(0).elements()));
        all.define("[]", element, array, INTEGER).typed(ofElements).onValues(values -> {
            List<?> found =
                    slice(values.array(0), values.integer(1), values.integer(1)).elements();
            return found.isEmpty() ? null : found.get(0);
        });
        all.define("[:]", array, array, INTEGER, INTEGER)
                .onValues(values -> slice(values.array(0), values.integer(1), values.integer(2)));
        all.define("cardinality", INTEGER, array)
                .onValues(values -> (long) values.array(0).elements().size());
        for (String name : List.of("array_length", "array_upper", "array_lower")) {
            all.define(name, INTEGER, array, INTEGER).onValues(values -> {
                long length = values.array(0).elements().size();
                return length == 0 || values.integer(1) != 1
                        ? null
                        : (Object) (name.equals("array_lower") ? 1 : length);
            });
        }
        all.define("array_ndims", INTEGER, array)
                .onValues(values -> values.array(0).elements().isEmpty() ? null : (Object) 1L);
        all.define("array_dims", TEXT, array)
                .onValues(values -> values.array(0).elements().isEmpty()
                        ? null
                        : "[1:" + values.array(0).elements().size() + "]");
        all.define("generate_subscripts", INTEGER, array, INTEGER)
                .expands(values -> new Expansion(
                        values.integer(1) == 1 ? values.array(0).elements().size() : 0, (row, column) -> row + 1));
        all.define("array_to_string", TEXT, array, TEXT)
                .onValues(values -> join(values.array(0), values.text(1), null));
        all.define("array_to_string", TEXT, array, TEXT, TEXT)
                .onNullable(2, values -> join(values.array(0), values.text(1), (String) values.orNull(2)));
    }

    private static void defineSearches(Functions all, Kind element, Kind array) {
        all.define("@>", BOOLEAN, array, array)
                .onValues(values -> values.array(1).elements().stream().allMatch(in(values.array(0))));
        all.define("<@", BOOLEAN, array, array)
                .onValues(values -> values.array(0).elements().stream().allMatch(in(values.array(1))));
        all.define("&&", BOOLEAN, array, array)
                .onValues(values -> values.array(0).elements().stream().anyMatch(in(values.array(1))));
        all.define("array_position", INTEGER, array, element)
                .onNullable(1, values -> positions(values, 1).findFirst().orElse(null));
        all.define("array_position", INTEGER, array, element, INTEGER).partial().onNullable(1, values -> {
            boolean mayFind =
                    values.array(0).elements().stream().anyMatch(each -> each == null || values.orNull(1) != null);
            if (mayFind && values.orNull(2) == null) {
                throw SqlState.NULL_VALUE_NOT_ALLOWED.error("initial position must not be null");
            }
            return positions(values, values.integer(2)).findFirst().orElse(null);
        });
        all.define("array_positions", INTEGER_ARRAY, array, element)
                .onNullable(
                        1,
                        values -> new ArrayValue(INTEGER, positions(values, 1).toList()));
    }

    private static void defineChanges(Functions all, Kind element, Kind array) {
        for (String name : List.of("||", "array_cat")) {
            all.define(name, array, array, array)
                    .onNullable(
                            0,
                            values -> values.orNull(0) == null
                                    ? values.orNull(1)
                                    : concat(element, elementsOf(values, 0), elementsOf(values, 1)));
        }
        for (String name : List.of("||", "array_append")) {
            all.define(name, array, array, element)
                    .onNullable(
                            0,
                            values -> concat(
                                    element, elementsOf(values, 0), Collections.singletonList(values.orNull(1))));
        }
        for (String name : List.of("||", "array_prepend")) {
            all.define(name, array, element, array)
                    .onNullable(
                            0,
                            values -> concat(
                                    element, Collections.singletonList(values.orNull(0)), elementsOf(values, 1)));
        }
        all.define("array_replace", array, array, element, element).onNullable(1, values -> {
            Predicate<@Nullable Object> wanted = sameAs(values.orNull(1), element);
            List<@Nullable Object> elements = new ArrayList<>(values.array(0).elements());
            elements.replaceAll(each -> wanted.test(each) ? values.orNull(2) : each);
            return new ArrayValue(element, elements);
        });
        all.define("trim_array", array, array, INTEGER).partial().onValues(values -> {
            int size = values.array(0).elements().size();
            if (values.integer(1) < 0 || values.integer(1) > size) {
                throw SqlState.ARRAY_SUBSCRIPT_ERROR.error("number of elements to trim must be between 0 and %s", size);
            }
            return slice(values.array(0), 1, size - values.integer(1));
        });
        all.define("array_fill", array, element, INTEGER_ARRAY)
                .partial()
                .onNullable(0, values -> filled(element, values.orNull(0), values.orNull(1)));
        all.define("array_remove", array, array, element)
                .onNullable(
                        1,
                        values -> new ArrayValue(
                                element,
                                values.array(0).elements().stream()
                                        .filter(sameAs(values.orNull(1), element)
                                                .negate())
                                        .toList()));
    }

    static Kernel construct(Expr.Call call) {
        return Kernels.boxed(
                call.argumentTypes(),
                call.type(),
                0,
                values -> new ArrayValue(
                        call.type().kind().element(),
                        IntStream.range(0, values.count())
                                .mapToObj(values::orNull)
                                .toList()));
    }

    /** The places, from a first one on, of the elements that equal the second argument. */
    private static Stream<Long> positions(Kernels.Arguments values, long first) {
        ArrayValue array = values.array(0);
        Predicate<@Nullable Object> wanted = sameAs(values.orNull(1), array.element());
        return LongStream.rangeClosed(Math.max(1, first), array.elements().size())
                .filter(place -> wanted.test(array.elements().get((int) place - 1)))
                .boxed();
    }

    private static ArrayValue filled(Kind element, @Nullable Object value, @Nullable Object sizes) {
        if (!(sizes instanceof ArrayValue array) || array.elements().stream().anyMatch(Objects::isNull)) {
            throw SqlState.NULL_VALUE_NOT_ALLOWED.error("the dimensions of an array cannot be null");
        }
        if (array.elements().size() > 1) {
            throw ArrayValue.multidimensional();
        }
        long size = array.elements().stream().mapToLong(Long.class::cast).sum();
        if (size < 0 || size > TextFunctions.MAX_MADE_LENGTH) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "array_fill makes from 0 to %s elements", TextFunctions.MAX_MADE_LENGTH);
        }
        return new ArrayValue(element, Collections.nCopies((int) size, value));
    }

    private static Predicate<@Nullable Object> in(ArrayValue array) {
        Set<Object> elements = new TreeSet<>((left, right) -> Values.compare(left, right, array.element()));
        array.elements().stream().filter(Objects::nonNull).forEach(elements::add);
        return value -> value != null && elements.contains(value);
    }

    private static Predicate<@Nullable Object> sameAs(@Nullable Object wanted, Kind kind) {
        return value -> value == null ? wanted == null : wanted != null && Values.compare(value, wanted, kind) == 0;
    }

    private static ArrayValue slice(ArrayValue array, long first, long last) {
        int to = (int) Math.max(0, Math.min(last, array.elements().size()));
        return new ArrayValue(
                array.element(), array.elements().subList((int) Math.min(to, Math.max(0, first - 1)), to));
    }

    private static List<?> elementsOf(Kernels.Arguments values, int index) {
        return values.orNull(index) instanceof ArrayValue array ? array.elements() : List.of();
    }

    private static ArrayValue concat(Kind element, List<?> first, List<?> second) {
        return new ArrayValue(
                element, Stream.concat(first.stream(), second.stream()).toList());
    }

    private static String join(ArrayValue array, String delimiter, @Nullable String forNull) {
        return array.elements().stream()
                .map(value -> value == null ? forNull : TextForm.output(value, array.element()))
                .filter(Objects::nonNull)
                .collect(Collectors.joining(delimiter));
    }

    /** A null delimiter splits into characters. A part that equals the third argument becomes null. */
    private static ArrayValue split(Kernels.Arguments values) {
        String text = values.text(0);
        String delimiter = (String) values.orNull(1);
        Object forNull = values.count() > 2 ? values.orNull(2) : null;
        Stream<String> parts = delimiter == null || text.isEmpty()
                ? text.codePoints().mapToObj(Character::toString)
                : Stream.of(TextFunctions.split(text, delimiter));
        return new ArrayValue(
                TEXT, parts.map(part -> part.equals(forNull) ? null : part).toList());
    }
}
