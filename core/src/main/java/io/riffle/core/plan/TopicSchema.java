package io.riffle.core.plan;

import io.riffle.core.type.Field;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What a schema or a sample says of a topic.
 *
 * @param text the Avro record or Protobuf message that holds a row, with all that it refers to; empty for JSON
 * @param key the fields of the message key, if that is a record
 */
public record TopicSchema(String text, List<Field> columns, List<Field> key) {
    /** Names are put in lower case, so that they need no quotes, unless two would then be the same. */
    public static List<Field> asColumns(List<Field> fields) {
        Map<String, Long> uses = fields.stream()
                .collect(Collectors.groupingBy(field -> field.name().toLowerCase(Locale.ROOT), Collectors.counting()));
        return fields.stream()
                .map(field -> {
                    String lower = field.name().toLowerCase(Locale.ROOT);
                    return uses.getOrDefault(lower, 0L) == 1 ? new Field(lower, field.type()) : field;
                })
                .toList();
    }
}
