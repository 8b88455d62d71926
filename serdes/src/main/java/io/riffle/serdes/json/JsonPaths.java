package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.plan.ValuePath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds what some {@link ValuePath}s lead to in one value after another, all in one pass. Of a repeated name the last counts. */
final class JsonPaths {
    /** A place that one or more paths come to. */
    static final class Branch {
        private final ValuePath.Step step;
        private final byte[] name;
        private final List<Branch> children = new ArrayList<>();
        private JsonFormat.@Nullable Part found;

        private Branch(ValuePath.Step step) {
            this.step = step;
            this.name = Objects.requireNonNullElse(step.name(), "").getBytes(UTF_8);
        }

        private @Nullable Branch child(ValuePath.Step wanted) {
            return children.stream()
                    .filter(child -> child.step.equals(wanted))
                    .findAny()
                    .orElse(null);
        }

        private void clear() {
            found = null;
            children.forEach(Branch::clear);
        }
    }

    private final byte[] data;
    private final Branch root = new Branch(new ValuePath.Step(null, 0));
    private final Branch[] ends;
    private ConnectSchema schema = ConnectSchema.NONE;

    JsonPaths(List<ValuePath> paths, byte[] data) {
        this.data = data;
        this.ends = new Branch[paths.size()];
        Arrays.setAll(ends, path -> add(paths.get(path)));
    }

    private Branch add(ValuePath path) {
        Branch branch = root;
        for (ValuePath.Step step : path.steps()) {
            Branch child = branch.child(step);
            if (child == null) {
                child = new Branch(step);
                branch.children.add(child);
            }
            branch = child;
        }
        return branch;
    }

    int size() {
        return ends.length;
    }

    /** Null if the last value has nothing there. */
    JsonFormat.@Nullable Part found(int path) {
        return ends[path].found;
    }

    /** Goes through a whole value. */
    void search(JsonFormat.Part value) {
        begin(value);
        if (!root.children.isEmpty() && isNested(value.from())) {
            search(root, new Members(data, value.from(), value.to()), value.schema());
        }
    }

    /** Starts on an object whose properties the caller goes through, and gives to {@link #search(Branch, int, int)}. */
    void begin(JsonFormat.Part value) {
        root.clear();
        root.found = value;
        schema = value.schema();
    }

    /** Null if no path goes through this property of the object. */
    @Nullable
    Branch through(String property) {
        return root.child(new ValuePath.Step(property, 0));
    }

    /** Goes through the value of one of the object's properties. Returns where it ends, or {@link JsonScanner#MALFORMED}. */
    int search(Branch property, int from, int to) {
        property.clear();
        ConnectSchema described = schemaOf(property, schema);
        int end = !property.children.isEmpty() && from < to && isNested(from)
                ? search(property, new Members(data, from, to), described)
                : JsonScanner.skipValue(data, from, to);
        property.found = new JsonFormat.Part(from, end, described);
        return end;
    }

    private int search(Branch branch, Members members, ConnectSchema outer) {
        for (int index = 0; members.next(); index++) {
            for (Branch child : branch.children) {
                if (child.step.name() == null
                        ? !members.isObject() && index == child.step.index()
                        : members.isObject() && members.isNamed(child.name)) {
                    child.clear();
                    ConnectSchema described = schemaOf(child, outer);
                    if (!child.children.isEmpty() && isNested(members.start())) {
                        search(child, members.enter(), described);
                    }
                    child.found = new JsonFormat.Part(members.start(), members.end(), described);
                }
            }
        }
        return members.closed();
    }

    private boolean isNested(int from) {
        return data[from] == '{' || data[from] == '[';
    }

    private static ConnectSchema schemaOf(Branch branch, ConnectSchema outer) {
        String name = branch.step.name();
        return name == null || outer.keys() != null ? outer.element() : outer.field(name);
    }
}
