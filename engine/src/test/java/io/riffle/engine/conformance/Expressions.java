package io.riffle.engine.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Random expressions, made by filling the holes of {@link Templates}. */
final class Expressions {
    private static final Pattern HOLE = Pattern.compile("\\{(\\w+)}");

    private final Dice dice;

    Expressions(Dice dice) {
        this.dice = dice;
    }

    /** One that cannot fail. {@code subquery} may give a subquery to stand for an operand, or null. */
    String tame(Family family, List<Term> scope, int depth, BiFunction<Family, List<Term>, String> subquery) {
        String nested = subquery.apply(family, scope);
        if (nested != null) {
            return nested;
        }
        if (depth <= 0 || (family != Family.BOOL && dice.below(5) < 3)) {
            return dice.oneIn(40) ? "NULL::" + family.type : leaf(family, scope, family.tame);
        }
        List<String> shapes = new ArrayList<>(Templates.tame(family));
        shapes.addAll(Templates.lazy(family));
        return fill(dice.pick(shapes), hole -> tame(hole, scope, depth - 1, subquery));
    }

    /** One that may fail, or show how a value is spelled. */
    String wild(Family family, List<Term> scope, int depth) {
        if (depth <= 0) {
            return leaf(family, scope, family.wild);
        }
        if (family == Family.BOOL && dice.oneIn(4)) {
            return fill(dice.pick(Templates.lazy(family)), hole -> wild(hole, scope, 0));
        }
        List<String> shapes = dice.oneIn(3) ? Templates.tame(family) : Templates.wild(family);
        return fill(dice.pick(shapes), hole -> wild(hole, scope, dice.below(depth)));
    }

    private String leaf(Family family, List<Term> scope, List<String> values) {
        List<Term> fitting =
                scope.stream().filter(term -> term.family() == family).toList();
        return fitting.isEmpty() || dice.oneIn(6)
                ? family.literal(dice.pick(values))
                : dice.pick(fitting).sql();
    }

    private String fill(String shape, Function<Family, String> operand) {
        Family shared = Family.any(dice);
        return HOLE.matcher(shape).replaceAll(hole -> {
            String name = hole.group(1);
            if (name.endsWith("_UNIT")) {
                return dice.pick(Templates.units(name));
            }
            if (name.equals("PLAIN")) {
                return dice.oneIn(2) ? "w.t" : Family.TEXT.literal(dice.pick(Family.TEXT.wild));
            }
            return Matcher.quoteReplacement(operand.apply(
                    switch (name) {
                        case "X" -> shared;
                        case "N" -> dice.pick(List.of(Family.INT, Family.NUM, Family.FLOAT));
                        default -> Family.valueOf(name);
                    }));
        });
    }
}
