package io.riffle.serdes.json;

import io.riffle.serdes.row.Names;
import io.riffle.serdes.row.RowBuffer;
import org.jspecify.annotations.Nullable;

/** Which property of the object that is being read fills each column, where several {@linkplain Names could}. */
final class Claims {
    private final Names names;
    private final RowBuffer rows;
    private final Names.@Nullable Match[] holders;

    /** For each column, the object in which its holder was seen. Counting objects spares clearing the holders. */
    private final int[] heldIn;

    private int object;

    Claims(Names names, RowBuffer rows, int width) {
        this.names = names;
        this.rows = rows;
        this.holders = new Names.Match[width];
        this.heldIn = new int[width];
    }

    void beginObject() {
        object++;
    }

    /**
     * Whether a property is to be read into its column, which is then cleared for it. Of a repeated name the last counts,
     * as in PostgreSQL. It throws if another name as close has come before, although a closer one may follow.
     */
    boolean admits(JsonFormat.Property property) {
        int place = property.place();
        Names.Match match = property.match();
        Names.Match holder = heldIn[place] == object ? holders[place] : null;
        if (holder != null) {
            int order = match.likeness().compareTo(holder.likeness());
            if (order > 0) {
                return false;
            }
            if (order == 0 && !match.name().equals(holder.name())) {
                throw names.ambiguous(holder, match);
            }
            rows.takeBack(place);
        }
        holders[place] = match;
        heldIn[place] = object;
        return true;
    }
}
