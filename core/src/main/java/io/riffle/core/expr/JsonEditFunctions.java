package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.INTEGER;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.TEXT;
import static io.riffle.core.type.Kind.TEXT_ARRAY;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.TextForm;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Functions that change a {@code jsonb} value at a path. A path that leads nowhere changes nothing. */
final class JsonEditFunctions {
    /** What happens at the end of the path. */
    private enum Action {
        REPLACE,
        REPLACE_OR_ADD,
        INSERT_BEFORE,
        INSERT_AFTER,
        DELETE;

        boolean adds() {
            return this != REPLACE && this != DELETE;
        }
    }

    private JsonEditFunctions() {}

    static void defineIn(Functions all) {
        all.define("jsonb_set", JSONB, JSONB, TEXT_ARRAY, JSONB, BOOLEAN)
                .taking("jsonb_in, path, replacement, create_if_missing=true")
                .partial()
                .onValues(values -> set(values, values.json(2)));
        all.define("jsonb_set_lax", JSONB, JSONB, TEXT_ARRAY, JSONB, BOOLEAN, TEXT)
                .taking("jsonb_in, path, replacement, create_if_missing=true, null_value_treatment=use_json_null")
                .partial()
                .onNullable(2, values -> values.orNull(3) == null ? null : setLax(values));
        all.define("jsonb_insert", JSONB, JSONB, TEXT_ARRAY, JSONB, BOOLEAN)
                .taking("jsonb_in, path, replacement, insert_after=false")
                .partial()
                .onValues(values ->
                        edit(values, values.flag(3) ? Action.INSERT_AFTER : Action.INSERT_BEFORE, values.json(2)));
        all.define("#-", JSONB, JSONB, TEXT_ARRAY).partial().onValues(values -> edit(values, Action.DELETE, null));
        all.define("-", JSONB, JSONB, INTEGER).partial().onValues(values -> {
            if (values.json(0).shape() != Jsonb.Shape.ARRAY) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("only an array has elements to delete by their number");
            }
            return new Edit(List.of(values.get(1).toString()), Action.DELETE, null).apply(values.json(0));
        });
    }

    private static Jsonb set(Kernels.Arguments values, @Nullable Jsonb value) {
        return edit(values, values.flag(3) ? Action.REPLACE_OR_ADD : Action.REPLACE, value);
    }

    private static Jsonb setLax(Kernels.Arguments values) {
        Object treatment = values.orNull(4);
        if (treatment != null && values.orNull(2) instanceof Jsonb value) {
            return set(values, value);
        }
        return switch (String.valueOf(treatment)) {
            case "use_json_null" -> set(values, null);
            case "delete_key" -> edit(values, Action.DELETE, null);
            case "return_target" -> values.json(0);
            case "raise_exception" -> throw SqlState.NULL_VALUE_NOT_ALLOWED.error("JSON value must not be null");
            default ->
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "null_value_treatment must be delete_key, return_target, use_json_null or raise_exception");
        };
    }

    private static Jsonb edit(Kernels.Arguments values, Action action, @Nullable Jsonb value) {
        return new Edit(values.array(1).elements(), action, value).apply(values.json(0));
    }

    private record Edit(
            List<?> path, Action action, @Nullable Jsonb value) {
        Jsonb apply(Jsonb whole) {
            if (whole.isScalar()) {
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "cannot %s path in scalar", action == Action.DELETE ? "delete" : "set");
            }
            if (path.isEmpty() || (whole.size() == 0 && !action.adds())) {
                return whole;
            }
            Object tree = whole.tree();
            change(tree, 0);
            return Jsonb.of(tree);
        }

        @SuppressWarnings("unchecked")
        private void change(@Nullable Object tree, int level) {
            if (!(path.get(level) instanceof String step)) {
                throw SqlState.NULL_VALUE_NOT_ALLOWED.error("path element at position %s is null", level + 1);
            }
            if (tree instanceof Map<?, ?> fields) {
                changeObject((Map<String, @Nullable Object>) fields, step, level);
            } else if (tree instanceof List<?> elements) {
                changeArray((List<@Nullable Object>) elements, index(step, level), level);
            }
        }

        private void changeObject(Map<String, @Nullable Object> fields, String key, int level) {
            boolean isThere = fields.containsKey(key);
            if (level < path.size() - 1) {
                if (isThere) {
                    change(fields.get(key), level + 1);
                }
            } else if (action == Action.DELETE) {
                fields.remove(key);
            } else if (isThere && (action == Action.INSERT_BEFORE || action == Action.INSERT_AFTER)) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("cannot replace existing key; use jsonb_set for that");
            } else if (isThere || action.adds()) {
                fields.put(key, value);
            }
        }

        /** What is added beyond either end goes to that end. */
        private void changeArray(List<@Nullable Object> elements, int index, int level) {
            int place = index < 0 ? elements.size() + index : index;
            boolean isLast = level == path.size() - 1;
            if (place < 0 || place >= elements.size()) {
                if (isLast && action.adds()) {
                    elements.add(place < 0 ? 0 : elements.size(), value);
                }
            } else if (!isLast) {
                change(elements.get(place), level + 1);
            } else {
                switch (action) {
                    case REPLACE, REPLACE_OR_ADD -> elements.set(place, value);
                    case INSERT_BEFORE -> elements.add(place, value);
                    case INSERT_AFTER -> elements.add(place + 1, value);
                    case DELETE -> elements.remove(place);
                }
            }
        }

        private static int index(String step, int level) {
            try {
                return Integer.parseInt(step.stripLeading());
            } catch (NumberFormatException e) {
                throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                        "path element at position %s is not an integer: %s", level + 1, TextForm.quote(step));
            }
        }
    }
}
