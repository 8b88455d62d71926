package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.CHAR;
import static io.riffle.core.type.Kind.TEXT;

import io.riffle.core.type.Collation;
import io.riffle.core.type.Kind;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Whether a text matches a pattern: LIKE, and the operators that stand for it and for regular expressions. */
final class MatchFunctions {
    private static final List<String> OPERATORS = List.of("~", "~*", "!~", "!~*", "~~", "~~*", "!~~", "!~~*");

    private MatchFunctions() {}

    /** A char is matched with its padding. */
    static void defineIn(Functions all) {
        for (Kind subject : List.of(TEXT, CHAR)) {
            defineLike(all.define("like", BOOLEAN, subject, TEXT, TEXT), UnaryOperator.identity());
            for (Collation collation : Collation.values()) {
                defineLike(all.define(collation.spell("ilike"), BOOLEAN, subject, TEXT, TEXT), collation::lower);
                for (String operator : OPERATORS) {
                    String spelled = collation.spell(operator);
                    all.define(spelled, BOOLEAN, subject, TEXT)
                            .reading(1, pattern -> compile(spelled, pattern))
                            .runs(call -> {
                                Latest<String, Predicate<String>> patterns =
                                        new Latest<>(pattern -> compile(spelled, pattern));
                                return Definition.boxed(
                                        call,
                                        values -> patterns.get(values.text(1)).test(values.text(0)));
                            });
                }
            }
        }
    }

    private static void defineLike(Definition definition, UnaryOperator<String> fold) {
        definition.runs(call -> {
            Latest<List<String>, Predicate<String>> patterns =
                    new Latest<>(texts -> like(texts.get(0), texts.get(1), fold));
            return Definition.boxed(
                    call,
                    values -> patterns.get(List.of(values.text(1), values.text(2)))
                            .test(values.text(0)));
        });
    }

    private static Predicate<String> like(String pattern, String escape, UnaryOperator<String> fold) {
        LikePattern compiled = new LikePattern(fold.apply(pattern), fold.apply(escape));
        return text -> compiled.matches(fold.apply(text));
    }

    /** Takes an operator as a plan spells it. Two tildes mean LIKE, a star ignores case, and an exclamation mark negates. */
    static Predicate<String> compile(String spelled, String pattern) {
        String operator = Collation.withoutSuffix(spelled);
        Collation collation = operator.equals(spelled) ? Collation.DEFAULT : Collation.C;
        boolean ignoresCase = operator.endsWith("*");
        Predicate<String> matches = operator.contains("~~")
                ? like(pattern, "\\", ignoresCase ? collation::lower : UnaryOperator.identity())
                : new Regex(pattern, ignoresCase ? "i" : "", collation)::isFoundIn;
        return operator.startsWith("!") ? matches.negate() : matches;
    }
}
