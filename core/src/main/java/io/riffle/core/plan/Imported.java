package io.riffle.core.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.expr.Expr;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * An arrangement of another plan that this one reads.
 *
 * @param id that of the plan which keeps it. When that is replaced, its successor's id takes its place
 * @param relation the name of the table or view whose rows it holds
 * @param index the name of the index that it is, or empty
 * @param used the {@linkplain Node.View#label labels} of all the relation's columns that the plan uses
 * @param frontiers by their labels, the {@link Frontiers} of those columns
 */
public record Imported(
        String id,
        String relation,
        String index,
        List<String> used,
        boolean onlyInserts,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, Expr> frontiers) {
    public Imported {
        frontiers = Objects.requireNonNullElse(frontiers, Map.of());
    }

    public Imported(String id, String relation, String index, List<String> used, boolean onlyInserts) {
        this(id, relation, index, used, onlyInserts, Map.of());
    }

    /** This import as one that can lose rows. */
    public Imported losingRows() {
        return new Imported(id, relation, index, used, false, frontiers);
    }

    /** The tables on whose watermarks its frontiers rest. */
    public SortedSet<String> watermarks() {
        return frontiers.values().stream()
                .flatMap(frontier -> TimeExprs.watermarksIn(frontier).stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
