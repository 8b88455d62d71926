/** All that Riffle asks of Kafka outside Streams, and the only code that touches its clients' internal classes. */
@NullMarked
package io.riffle.kafka;

import org.jspecify.annotations.NullMarked;
