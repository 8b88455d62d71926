package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;
import static java.util.Objects.requireNonNull;

import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
        all.define("string_to_table", TEXT, TEXT, TEXT).expandsNullable(1, parts);
        all.define("string_to_table", TEXT, TEXT, TEXT, TEXT).expandsNullable(1, parts);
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
        all.define("array_position", INTEGER, array, element).onNullable(1, values -> {
            Predicate<@Nullable Object> wanted = sameAs(values.orNull(1), element);
            List<?> elements = values.array(0).elements();
            long before = elements.stream().takeWhile(wanted.negate()).count();
            return before == elements.size() ? null : (Object) (before + 1);
        });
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

    /** True if any comparison is; else null if any is; else false. */
    static Kernel any(Expr.Call call) {
        String operator = requireNonNull(((Expr.Literal) call.arguments().get(2)).text());
        return Kernels.boxed(call.argumentTypes(), call.type(), 0, values -> {
            if (!(values.orNull(1) instanceof ArrayValue array)) {
                return null;
            }
            Object subject = values.orNull(0);
            Boolean result = false;
            for (Object element : array.elements()) {
                if (subject == null || element == null) {
                    result = null;
                } else if (operator.indexOf(
                                "<=>".charAt(1 + Integer.signum(Values.compare(subject, element, array.element()))))
                        >= 0) {
                    return true;
                }
            }
            return result;
        });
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
