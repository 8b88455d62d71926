package io.riffle.engine.conformance;

import io.riffle.engine.TestEngine;
import io.riffle.engine.conformance.Outcome.Ending;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Compares with PostgreSQL the little languages inside strings: escapes, times, intervals, patterns and formats. A list
 * of examples holds only what its writer thought of, so these are drawn from the grammar in {@code texts.txt}.
 */
public final class GeneratedTexts {
    private static final Pattern HOLE = Pattern.compile("\\{([A-Z]+)}");
    /** Starts a call on texts of which Riffle reads only a part. It may fail on the rest, but never give another value. */
    private static final String PARTLY_READ = "? ";

    private static final int SHOWN = 12;

    private final Map<String, List<String>> rules = new HashMap<>();
    private final List<String> calls = new ArrayList<>();
    private int tried;
    private int answered;
    private int refused;

    public GeneratedTexts() throws IOException {
        for (String[] line : Examples.lines("texts.txt")) {
            if (line.length == 1) {
                calls.add(line[0]);
            } else {
                rules.computeIfAbsent(line[0], name -> new ArrayList<>()).addAll(List.of(line[1].split(" ¦ ")));
            }
        }
    }

    /** Tries each call so many times. A call of which under a tenth have a value shows too little, and is listed too. */
    public List<String> differences(Postgres postgres, int times, long seed) {
        TestEngine engine = Examples.engine(1);
        List<String> differences = new ArrayList<>();
        for (String call : calls) {
            Dice dice = new Dice(seed + call.hashCode());
            boolean mayFail = call.startsWith(PARTLY_READ);
            int answeredBefore = answered;
            List<String> found = new ArrayList<>();
            for (int time = 0; time < times; time++) {
                String expression = expand(call.substring(mayFail ? PARTLY_READ.length() : 0), dice)
                        .replace("∅", "")
                        .replace('␣', ' ')
                        .replace('¶', '\n');
                Outcome expected = Outcome.of(postgres, expression);
                try {
                    Outcome actual = Outcome.of(engine, expression);
                    if (!agrees(actual, expected, mayFail)) {
                        found.add("%s: %s, not %s".formatted(expression, actual.text(), expected.text()));
                    }
                } catch (RuntimeException e) {
                    found.add(expression + ": " + e);
                }
            }
            found.sort((left, right) -> left.length() - right.length());
            differences.addAll(found.subList(0, Math.min(SHOWN, found.size())));
            if (found.size() > SHOWN) {
                differences.add("%s: %s more".formatted(call, found.size() - SHOWN));
            }
            if ((answered - answeredBefore) * 10 < times) {
                differences.add("%s: only %s of %s have a value".formatted(call, answered - answeredBefore, times));
            }
        }
        return differences;
    }

    private boolean agrees(Outcome actual, Outcome expected, boolean mayFail) {
        tried++;
        answered += actual.ending() == Ending.ANSWERED ? 1 : 0;
        if (actual.summary().equals(expected.summary())) {
            return true;
        }
        boolean isRefusal = actual.ending() == Ending.REFUSED || (mayFail && actual.ending() == Ending.FAILED);
        refused += isRefusal ? 1 : 0;
        return isRefusal;
    }

    private String expand(String text, Dice dice) {
        return HOLE.matcher(text)
                .replaceAll(hole -> Matcher.quoteReplacement(expand(dice.pick(rules.get(hole.group(1))), dice)));
    }

    @Override
    public String toString() {
        return "%s expressions, of which %s have a value and %s are refused where PostgreSQL has one"
                .formatted(tried, answered, refused);
    }
}
