/** Several topics, or one that is yet to come, read as if they were one. */
@NullMarked
package io.riffle.kafka.sets;

import org.jspecify.annotations.NullMarked;
