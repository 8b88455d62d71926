/**
 * Avro in Confluent's wire format. Apache Avro parses and builds the schemas. The data is read and written here, straight
 * between bytes and columns, and no length in a message is believed before it is checked.
 */
@NullMarked
package io.riffle.serdes.avro;

import org.jspecify.annotations.NullMarked;
