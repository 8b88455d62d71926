/** JSON as producers write it: plain, in Kafka Connect's wrapper, or behind a Schema Registry's framing. */
@NullMarked
package io.riffle.serdes.json;

import org.jspecify.annotations.NullMarked;
