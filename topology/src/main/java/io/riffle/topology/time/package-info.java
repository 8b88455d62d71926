/** Event time: which rows are late, and how the buckets of a view agree on its watermarks. */
@NullMarked
package io.riffle.topology.time;

import org.jspecify.annotations.NullMarked;
