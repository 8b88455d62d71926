/** An external merge sort of byte keys and values, within a budget of memory and a quota of disk. */
@NullMarked
package io.riffle.compaction.sort;

import org.jspecify.annotations.NullMarked;
