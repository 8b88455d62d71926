package io.riffle.app.importer;

import static java.util.Objects.requireNonNull;

import io.riffle.core.type.TextForm;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which of two {@link Readings} a file follows. A value that fits only one is evidence for it, in its column and more
 * weakly in the others. A value that fits both is first read the first way, and {@link #settle} then says if that was right.
 */
final class Custom {
    enum Choice {
        FIRST,
        SECOND
    }

    /** The first value of a column that can be read both ways, and whether the first way holds without evidence. */
    private record Doubt(long line, String column, String text, Readings readings, boolean leansFirst) {}

    private final String option;
    private final List<String> words;
    private final @Nullable Choice stated;
    private final Map<String, Set<Choice>> evidence = new HashMap<>();
    private final Map<String, Doubt> doubts = new LinkedHashMap<>();
    private final Map<String, Choice> settled = new HashMap<>();

    /** Takes the option that states the custom, its two values in the order of the readings, and the one given. */
    <E extends Enum<E>> Custom(String option, E[] values, @Nullable E given) {
        this.option = option;
        this.words = Arrays.stream(values)
                .map(value -> value.name().toLowerCase(Locale.ROOT))
                .toList();
        this.stated = given == null ? null : Choice.values()[given.ordinal()];
    }

    String choose(long line, String column, String text, Readings readings, boolean leansFirst) {
        String first = readings.first();
        String second = readings.second();
        if (first != null && first.equals(second)) {
            return first;
        }
        if (stated != null) {
            String chosen = stated == Choice.FIRST ? first : second;
            if (chosen == null) {
                throw new Refusal("%s does not fit %s %s", TextForm.quote(text), option, words.get(stated.ordinal()));
            }
            return chosen;
        }
        if (first == null || second == null) {
            evidence.computeIfAbsent(column, name -> EnumSet.noneOf(Choice.class))
                    .add(first == null ? Choice.SECOND : Choice.FIRST);
            return first == null ? requireNonNull(second) : first;
        }
        doubts.computeIfAbsent(column, name -> new Doubt(line, name, text, readings, leansFirst));
        return settled.get(column) == Choice.SECOND ? second : first;
    }

    /** After the whole file: returns whether it must be read again, or refuses it if a doubt remains. */
    boolean settle() {
        Set<Choice> anywhere = evidence.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
        for (Doubt doubt : doubts.values()) {
            Set<Choice> fitting = evidence.getOrDefault(doubt.column(), anywhere);
            if (fitting.size() == 1 || (fitting.isEmpty() && doubt.leansFirst())) {
                settled.put(doubt.column(), fitting.contains(Choice.SECOND) ? Choice.SECOND : Choice.FIRST);
            } else {
                throw Refusal.at(
                        doubt.line(),
                        "column \"%s\": %s can be %s or %s; say which with %s %s or %s",
                        doubt.column(),
                        TextForm.quote(doubt.text()),
                        String.valueOf(doubt.readings().first()),
                        String.valueOf(doubt.readings().second()),
                        option,
                        words.get(0),
                        words.get(1));
            }
        }
        return settled.containsValue(Choice.SECOND);
    }
}
