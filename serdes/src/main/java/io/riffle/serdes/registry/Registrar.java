package io.riffle.serdes.registry;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What a writer of messages needs of a {@link Registry}. */
@FunctionalInterface
public interface Registrar {
    /** Adds a schema to a subject unless it is there, and returns its id. */
    int register(String subject, String type, String text);

    /** One that asks only once for each schema. */
    default Registrar remembering() {
        Map<List<String>, Integer> ids = new ConcurrentHashMap<>();
        return (subject, type, text) ->
                ids.computeIfAbsent(List.of(subject, type, text), unused -> register(subject, type, text));
    }
}
