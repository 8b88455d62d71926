package io.riffle.engine.status;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gathers named values in their order, and leaves out nulls. */
public record Row(Map<String, Object> values) {
    public Row() {
        this(new LinkedHashMap<>());
    }

    public Row with(String name, @Nullable Object value) {
        if (value != null) {
            values.put(name, value);
        }
        return this;
    }
}
