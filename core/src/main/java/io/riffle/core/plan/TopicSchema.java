package io.riffle.core.plan;

import io.riffle.core.type.Field;
import java.util.List;

/**
 * What a Schema Registry says of a topic.
 *
 * @param text the Avro record that holds a row, with all that it refers to
 * @param key the fields of the message key, if that is a record
 */
public record TopicSchema(String text, List<Field> columns, List<Field> key) {}
