/** The operators of a plan, for one bucket. They turn batches and arrangements into batches and know nothing of Kafka. */
@NullMarked
package io.riffle.topology.operator;

import org.jspecify.annotations.NullMarked;
