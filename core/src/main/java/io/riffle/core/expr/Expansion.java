package io.riffle.core.expr;

import io.riffle.core.type.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows that a function gives for one row of its input. They are made when asked for, as there may be very many. */
public record Expansion(long size, Cells cells) {
    public static final Expansion NONE = of(List.of());

    /** The values of the rows, in the forms that {@link Values} lists. */
    @FunctionalInterface
    public interface Cells {
        @Nullable
        Object get(long row, int column);
    }

    static Expansion of(List<? extends @Nullable Object> values) {
        return new Expansion(values.size(), (row, column) -> values.get((int) row));
    }
}
