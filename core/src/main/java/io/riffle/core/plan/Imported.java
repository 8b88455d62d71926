package io.riffle.core.plan;

import java.util.List;

/**
 * An arrangement of another plan that this one reads.
 *
 * @param id that of the plan which keeps it. When that is replaced, its successor's id takes its place
 * @param relation the name of the table or view whose rows it holds
 * @param index the name of the index that it is, or empty
 * @param used the {@linkplain Node.View#label labels} of all the relation's columns that the plan uses
 */
public record Imported(String id, String relation, String index, List<String> used, boolean onlyInserts) {}
