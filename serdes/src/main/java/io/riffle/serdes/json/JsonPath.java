package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.plan.ValuePath;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A {@link ValuePath} through JSON. Of a repeated name the last counts. */
final class JsonPath {
    private final List<ValuePath.Step> steps;
    private final byte[][] names;

    JsonPath(ValuePath path) {
        this.steps = path.steps();
        this.names = steps.stream()
                .map(step -> Objects.requireNonNullElse(step.name(), "").getBytes(UTF_8))
                .toArray(byte[][]::new);
    }

    /** Null if the value has nothing there. */
    JsonFormat.@Nullable Part find(byte[] data, JsonFormat.Part value) {
        JsonFormat.Part part = value;
        for (int step = 0; step < names.length && part != null; step++) {
            part = member(data, part, step);
        }
        return part;
    }

    private JsonFormat.@Nullable Part member(byte[] data, JsonFormat.Part value, int step) {
        String name = steps.get(step).name();
        if (data[value.from()] != (name == null ? '[' : '{')) {
            return null;
        }
        ConnectSchema schema = name == null || value.schema().keys() != null
                ? value.schema().element()
                : value.schema().field(name);
        JsonFormat.Part found = null;
        Members members = new Members(data, value.from(), value.to());
        for (int index = 0; members.next(); index++) {
            if (name == null ? index == steps.get(step).index() : members.isNamed(names[step])) {
                found = new JsonFormat.Part(members.start(), members.end(), schema);
            }
        }
        return found;
    }
}
