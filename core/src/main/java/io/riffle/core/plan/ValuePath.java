package io.riffle.core.plan;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The way from a message's value to a part of it, as in {@code $.items[0].sku}. With no steps it is the whole value. */
public record ValuePath(List<Step> steps) {
    private static final int MAX_STEPS = 100;
    private static final Pattern STEP =
            Pattern.compile("\\.(?:\"((?:[^\"]|\"\")*+)\"|([^\\s.\\[\\]\"*?()]++))|\\[([0-9]{1,9})]");

    /** To the property, field or key of a name, or where that is null to an array's element, counted from 0. */
    public record Step(@Nullable String name, int index) {}

    public static ValuePath of(String... names) {
        return new ValuePath(Stream.of(names).map(name -> new Step(name, 0)).toList());
    }

    /** The {@code $.} at the start may be left out. */
    public static ValuePath parse(String text) {
        String bare = text.strip();
        String rest = bare.matches("(?s)\\$([.\\[].*)?") ? bare.substring(1) : bare.startsWith("[") ? bare : "." + bare;
        List<Step> steps = new ArrayList<>();
        Matcher step = STEP.matcher(rest);
        for (int at = 0; at < rest.length(); at = step.end()) {
            if (!step.region(at, rest.length()).lookingAt() || steps.size() == MAX_STEPS) {
                throw SqlState.SYNTAX_ERROR.error(
                        "%s is no path of up to %s names and indexes, such as '$.items[0].sku'",
                        TextForm.quote(text), MAX_STEPS);
            }
            steps.add(
                    step.group(3) != null
                            ? new Step(null, Integer.parseInt(step.group(3)))
                            : new Step(step.group(1) != null ? step.group(1).replace("\"\"", "\"") : step.group(2), 0));
        }
        return new ValuePath(List.copyOf(steps));
    }

    /** The name of its first step, if that has one. */
    public Optional<String> head() {
        return steps.stream().findFirst().map(Step::name);
    }

    /** What follows the first step. */
    public ValuePath tail() {
        return new ValuePath(steps.subList(1, steps.size()));
    }
}
