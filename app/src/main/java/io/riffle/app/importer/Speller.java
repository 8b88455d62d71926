package io.riffle.app.importer;

import io.riffle.core.error.SqlException;
import org.jspecify.annotations.Nullable;

/** Respells a file's texts as SQL reads them. What it does not know it leaves for the server to judge. */
final class Speller {
    private final Dialect dialect;
    private final Custom decimals;
    private final Custom dates;

    Speller(Dialect dialect) {
        this.dialect = dialect;
        this.decimals = new Custom("--decimal-separator", Dialect.DecimalSeparator.values(), dialect.decimalSeparator);
        this.dates = new Custom("--date-order", Dialect.DateOrder.values(), dialect.dateOrder);
    }

    /**
     * Null for NULL.
     *
     * @param expectsPoint whether files of this kind mostly have a decimal point
     */
    @Nullable
    String spell(long line, Target column, String written, boolean expectsPoint) {
        String text = column.spelling() == Target.Spelling.TEXT ? written : written.strip();
        if (dialect.nulls.contains(text) || (text.isEmpty() && column.spelling() != Target.Spelling.TEXT)) {
            return null;
        }
        try {
            return switch (column.spelling()) {
                case INTEGER ->
                    NumberSpellings.whole(decimals.choose(line, column.name(), text, NumberSpellings.of(text), false));
                case NUMBER ->
                    decimals.choose(
                            line, column.name(), text, NumberSpellings.of(text), expectsPoint && !text.contains(","));
                case DATE ->
                    dates.choose(line, column.name(), text, DateSpellings.of(text, dialect.timestampUnit), false);
                default -> text;
            };
        } catch (Refusal | SqlException e) {
            throw Refusal.at(line, "column \"%s\": %s", column.name(), String.valueOf(e.getMessage()));
        }
    }

    /** After the whole file: returns whether it must be read again, or refuses it if a value stays ambiguous. */
    boolean settle() {
        boolean again = decimals.settle();
        return dates.settle() || again;
    }
}
