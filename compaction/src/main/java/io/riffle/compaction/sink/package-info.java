/** Keeps an Iceberg table equal to a view: diffs in, one snapshot for each committed epoch out. */
@NullMarked
package io.riffle.compaction.sink;

import org.jspecify.annotations.NullMarked;
