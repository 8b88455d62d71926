/** A cluster in memory, for testing SQL with no broker and for simulating faults. */
@NullMarked
package io.riffle.kafka.memory;

import org.jspecify.annotations.NullMarked;
