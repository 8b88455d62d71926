package io.riffle.engine;

import io.riffle.engine.catalog.Entry;
import java.util.Map;
import java.util.stream.Collectors;

/** What COMMENT ON has said of a relation and its columns. It is kept among the options of its entry. */
final class Comments {

    private static final String PREFIX = "comment on ";

    private Comments() {}

    /** That on the relation itself has the empty name. */
    static Map<String, String> of(Entry entry) {
        return entry.options().entrySet().stream()
                .filter(option ->
                        option.getKey().startsWith(PREFIX) && !option.getValue().isEmpty())
                .collect(Collectors.toMap(option -> option.getKey().substring(PREFIX.length()), Map.Entry::getValue));
    }

    static Entry set(Entry entry, String column, String text) {
        return entry.with(Map.of(PREFIX + column, text));
    }

    /** A new definition with the comments of the one that it replaces. */
    static Entry inherit(Entry entry, Entry old) {
        Entry heir = entry;
        for (Map.Entry<String, String> comment : of(old).entrySet()) {
            heir = set(heir, comment.getKey(), comment.getValue());
        }
        return heir.with(entry.options());
    }

    static Entry renameColumn(Entry entry, String column, String newName) {
        return set(entry.without(PREFIX + column), newName, of(entry).getOrDefault(column, ""));
    }
}
