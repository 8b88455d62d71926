/** The Kafka Streams state store that holds a bucket's entries in RocksDB, with a changelog topic behind it. */
@NullMarked
package io.riffle.state.streams;

import org.jspecify.annotations.NullMarked;
