/** Aggregates as sums. Each row adds a few typed counts to its group and a deleted row adds their negation, so the counts of a group depend only on the rows that it holds now. */
@NullMarked
package io.riffle.core.aggregate;

import org.jspecify.annotations.NullMarked;
