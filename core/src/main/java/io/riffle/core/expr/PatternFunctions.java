package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions with a regular expression. Each takes the text first and the pattern second. */
final class PatternFunctions {
    private static final long ALL = Long.MAX_VALUE;

    /** The flags are the argument at the given place, if the call has one there. */
    private record Search(Latest<List<String>, Regex> patterns, Kernels.Arguments values) {
        Regex regex(String flags) {
            return patterns.get(List.of(values.text(1), flags));
        }

        List<Regex.Match> matches(int flagsPlace, long most) {
            return regex(values.text(flagsPlace, "")).matches(values.text(0), 0, most);
        }

        /** The first match, or all of them with the flag g. */
        List<Regex.Match> wanted(int flagsPlace) {
            String flags = values.text(flagsPlace, "");
            return regex(flags.replace("g", "")).matches(values.text(0), 0, flags.contains("g") ? ALL : 1);
        }

        /** The matches from the character that the third argument names. */
        List<Regex.Match> fromStart(int flagsPlace, long most) {
            String text = values.text(0);
            long before = positive(values.integer(2, 1), "start") - 1;
            Regex regex = regex(values.text(flagsPlace, ""));
            return before > text.codePointCount(0, text.length())
                    ? List.of()
                    : regex.matches(text, text.offsetByCodePoints(0, (int) before), most);
        }
    }

    private final Functions all;
    private final Collation collation;

    private PatternFunctions(Functions all, Collation collation) {
        this.all = all;
        this.collation = collation;
    }

    static void defineIn(Functions all) {
        all.define("similar_to_escape", TEXT, TEXT, TEXT)
                .onValues(values -> SimilarPattern.toRegex(values.text(0), values.text(1)));
        for (Collation collation : Collation.values()) {
            new PatternFunctions(all, collation).defineAll();
        }
    }

    private Definition define(String name, Kind result, Kind... parameters) {
        return all.define(collation.spell(name), result, parameters);
    }

    private void defineAll() {
        searches(
                define("substring", TEXT, TEXT, TEXT),
                search -> first(search.matches(2, 1), PatternFunctions::firstGroup));
        define("substring", TEXT, TEXT, TEXT, TEXT).runs(call -> {
            Latest<List<String>, Regex> patterns = patterns();
            return Definition.boxed(call, values -> {
                Regex regex = patterns.get(List.of(SimilarPattern.toRegex(values.text(1), values.text(2)), ""));
                return first(regex.matches(values.text(0), 0, 1), PatternFunctions::firstGroup);
            });
        });
        for (Kind[] parameters : optional(0, TEXT)) {
            searches(
                    define("regexp_like", BOOLEAN, parameters),
                    search -> isFound(search, search.values().text(2, "")));
            searches(
                    define("regexp_match", TEXT_ARRAY, parameters),
                    search -> first(search.matches(2, 1), PatternFunctions::groups));
            searches(
                    define("regexp_split_to_array", TEXT_ARRAY, parameters),
                    search -> new ArrayValue(TEXT, split(search)));
            expands(define("regexp_split_to_table", TEXT, parameters), PatternFunctions::split);
            expands(
                    define("regexp_matches", TEXT_ARRAY, parameters),
                    search -> search.wanted(2).stream()
                            .map(PatternFunctions::groups)
                            .toList());
        }
        for (Kind[] parameters : optional(1, TEXT, TEXT)) {
            searches(define("regexp_replace", TEXT, parameters), PatternFunctions::replace);
        }
        for (Kind[] parameters : optional(0, INTEGER, TEXT)) {
            searches(define("regexp_count", INTEGER, parameters), search ->
                    (long) search.fromStart(3, ALL).size());
        }
        for (Kind[] parameters : optional(0, INTEGER, INTEGER, TEXT)) {
            searches(define("regexp_substr", TEXT, parameters), search -> {
                long number = positive(search.values().integer(3, 1), "n");
                List<Regex.Match> matches = search.fromStart(4, number);
                return matches.size() < number
                        ? null
                        : matches.get((int) number - 1).groups().get(0);
            });
        }
    }

    /** The parameter lists of a text, a pattern, and at least the first few of some more. */
    private static List<Kind[]> optional(int required, Kind... more) {
        return IntStream.rangeClosed(required, more.length)
                .mapToObj(count -> Stream.concat(
                                Stream.of(TEXT, TEXT), Stream.of(more).limit(count))
                        .toArray(Kind[]::new))
                .toList();
    }

    private void searches(Definition definition, Function<Search, @Nullable Object> function) {
        definition.reading(1, pattern -> new Regex(pattern, "", collation)).runs(call -> {
            Latest<List<String>, Regex> patterns = patterns();
            return Definition.boxed(call, values -> function.apply(new Search(patterns, values)));
        });
    }

    private void expands(Definition definition, Function<Search, List<?>> function) {
        definition.reading(1, pattern -> new Regex(pattern, "", collation)).expandsWith(call -> {
            Latest<List<String>, Regex> patterns = patterns();
            return values -> Expansion.of(function.apply(new Search(patterns, values)));
        });
    }

    private Latest<List<String>, Regex> patterns() {
        return new Latest<>(texts -> new Regex(texts.get(0), texts.get(1), collation));
    }

    private static boolean isFound(Search search, String flags) {
        return search.regex(flags).isFoundIn(search.values().text(0));
    }

    private static @Nullable Object first(List<Regex.Match> matches, Function<Regex.Match, @Nullable Object> part) {
        return matches.isEmpty() ? null : part.apply(matches.get(0));
    }

    /** The groups of a match, or the whole of it if there are none. */
    private static ArrayValue groups(Regex.Match match) {
        List<@Nullable String> groups = match.groups();
        return new ArrayValue(TEXT, groups.subList(Math.min(1, groups.size() - 1), groups.size()));
    }

    private static @Nullable Object firstGroup(Regex.Match match) {
        return groups(match).elements().get(0);
    }

    /** An empty match does not split at either end of the text, or right after another match. */
    private static List<String> split(Search search) {
        String text = search.values().text(0);
        List<String> parts = new ArrayList<>();
        int from = 0;
        for (Regex.Match match : search.matches(2, ALL)) {
            if (match.start() < text.length() && match.end() > from) {
                parts.add(text.substring(from, match.start()));
                from = match.end();
            }
        }
        parts.add(text.substring(from));
        return parts;
    }

    private static String replace(Search search) {
        String text = search.values().text(0);
        String replacement = search.values().text(2);
        StringBuilder result = new StringBuilder();
        int from = 0;
        for (Regex.Match match : search.wanted(3)) {
            result.append(text, from, match.start());
            for (int at = 0; at < replacement.length(); at++) {
                boolean isEscape = replacement.charAt(at) == '\\' && at + 1 < replacement.length();
                int group = isEscape ? "&123456789".indexOf(replacement.charAt(at + 1)) : -1;
                if (group < 0) {
                    result.append(replacement.charAt(at));
                } else if (group < match.groups().size()) {
                    result.append(Objects.requireNonNullElse(match.groups().get(group), ""));
                }
                at += group >= 0 || replacement.startsWith("\\\\", at) ? 1 : 0;
            }
            from = match.end();
        }
        return result.append(text, from, text.length()).toString();
    }

    private static long positive(long value, String name) {
        if (value <= 0) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("invalid value for parameter \"%s\": %s", name, value);
        }
        return value;
    }
}
