package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Matches the names in a message with the columns of a table. A name belongs to the one column that it spells most
 * closely, and a column takes the closest of the names that belong to it. So {@code userId} fills {@code user_id}, unless
 * the message also has {@code user_id} or the table also has {@code "userId"}.
 */
public final class Names {
    /** Those at either end are part of the name: {@code __deleted} is not {@code deleted}. */
    private static final Pattern SEPARATORS = Pattern.compile("(?<=[^_-])[_-]++(?=.)");

    /** How closely a name spells a column, the closest first. */
    public enum Likeness {
        EXACT,
        BUT_FOR_CASE,
        BUT_FOR_SEPARATORS;

        private String form(String name) {
            return switch (this) {
                case EXACT -> name;
                case BUT_FOR_CASE -> name.toLowerCase(Locale.ROOT);
                case BUT_FOR_SEPARATORS ->
                    SEPARATORS.matcher(BUT_FOR_CASE.form(name)).replaceAll("");
            };
        }
    }

    /** A name, and the table's column to which it belongs. */
    public record Match(String name, int column, Likeness likeness) {}

    private final List<String> columns;

    /** For each likeness, the columns in its form. */
    private final List<List<String>> forms;

    Names(List<String> columns) {
        this.columns = columns;
        this.forms = List.of(Likeness.values()).stream()
                .map(likeness -> columns.stream().map(likeness::form).toList())
                .toList();
    }

    /** Nothing for a name that spells no column, or several equally well. */
    public Optional<Match> match(String name) {
        for (Likeness likeness : Likeness.values()) {
            List<String> spelled = forms.get(likeness.ordinal());
            String form = likeness.form(name);
            int column = spelled.indexOf(form);
            if (column >= 0) {
                return column == spelled.lastIndexOf(form)
                        ? Optional.of(new Match(name, column, likeness))
                        : Optional.empty();
            }
        }
        return Optional.empty();
    }

    /** The names that belong to a column, the closest first. */
    public List<Match> candidates(int column, List<String> names) {
        return names.stream()
                .distinct()
                .flatMap(name -> match(name).stream())
                .filter(match -> match.column() == column)
                .sorted(Comparator.comparing(Match::likeness))
                .toList();
    }

    /** The name that a column takes. It throws if two are equally close. */
    public Optional<String> choose(int column, List<String> names) {
        List<Match> found = candidates(column, names);
        if (found.size() > 1 && found.get(0).likeness() == found.get(1).likeness()) {
            throw ambiguous(found.get(0), found.get(1));
        }
        return found.stream().findFirst().map(Match::name);
    }

    public SqlException ambiguous(Match one, Match other) {
        return SqlState.AMBIGUOUS_COLUMN.error(
                "column \"%s\" could take %s or %s; give it one of these names exactly, in double quotes",
                columns.get(one.column()), TextForm.quote(one.name()), TextForm.quote(other.name()));
    }
}
