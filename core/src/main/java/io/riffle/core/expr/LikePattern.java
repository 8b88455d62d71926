package io.riffle.core.expr;

import io.riffle.core.error.SqlState;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;

/** A LIKE pattern. Matching only ever goes back to the latest %, so it takes at most text times pattern steps. */
final class LikePattern {
    private static final int ANY_ONE = -1;
    private static final int ANY_MANY = -2;

    private final int[] steps;

    LikePattern(String pattern, String escape) {
        if (escape.codePointCount(0, escape.length()) > 1) {
            throw SqlState.INVALID_ESCAPE_SEQUENCE.error("invalid escape string: it must be empty or one character");
        }
        IntStream.Builder compiled = IntStream.builder();
        for (PrimitiveIterator.OfInt rest = pattern.codePoints().iterator(); rest.hasNext(); ) {
            int next = rest.nextInt();
            if (escape.indexOf(next) < 0) {
                compiled.add(next == '_' ? ANY_ONE : next == '%' ? ANY_MANY : next);
            } else if (rest.hasNext()) {
                compiled.add(rest.nextInt());
            } else {
                throw SqlState.INVALID_ESCAPE_SEQUENCE.error("LIKE pattern must not end with escape character");
            }
        }
        steps = compiled.build().toArray();
    }

    boolean matches(String text) {
        int step = 0;
        int retryStep = -1;
        int retryAt = 0;
        int at = 0;
        while (at < text.length()) {
            int next = text.codePointAt(at);
            if (step < steps.length && steps[step] == ANY_MANY) {
                retryStep = ++step;
                retryAt = at;
            } else if (step < steps.length && (steps[step] == next || steps[step] == ANY_ONE)) {
                step++;
                at += Character.charCount(next);
            } else if (retryStep >= 0) {
                step = retryStep;
                retryAt += Character.charCount(text.codePointAt(retryAt));
                at = retryAt;
            } else {
                return false;
            }
        }
        while (step < steps.length && steps[step] == ANY_MANY) {
            step++;
        }
        return step == steps.length;
    }
}
