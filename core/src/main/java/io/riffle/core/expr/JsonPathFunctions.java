package io.riffle.core.expr;

import static io.riffle.core.type.Kind.BOOLEAN;
import static io.riffle.core.type.Kind.JSONB;
import static io.riffle.core.type.Kind.TEXT;

import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The functions that take a path of SQL/JSON: a document, the path, its variables, and whether to pass over its errors. */
final class JsonPathFunctions {

    private JsonPathFunctions() {}

    static void defineIn(Functions all) {
        runs(define(all, "jsonb_path_exists", BOOLEAN), JsonPathWalk::exists);
        runs(define(all, "jsonb_path_match", BOOLEAN), JsonPathWalk::match);
        runs(define(all, "jsonb_path_query_array", JSONB), walk -> Jsonb.of(walk.items()));
        runs(
                define(all, "jsonb_path_query_first", JSONB),
                walk -> walk.items().stream().findFirst().orElse(null));
        define(all, "jsonb_path_query", JSONB).expandsWith(call -> {
            Latest<String, JsonPath> paths = new Latest<>(JsonPathSyntax::parse);
            return values -> Expansion.of(walk(paths, values).items());
        });
        runs(all.define("@?", BOOLEAN, JSONB, TEXT).reading(1, JsonPathSyntax::parse), JsonPathWalk::exists);
        runs(all.define("@@", BOOLEAN, JSONB, TEXT).reading(1, JsonPathSyntax::parse), JsonPathWalk::match);
    }

    private static Definition define(Functions all, String name, Kind result) {
        return all.define(name, result, JSONB, TEXT, JSONB, BOOLEAN)
                .taking("target, path, vars={}, silent=false")
                .reading(1, JsonPathSyntax::parse)
                .partial();
    }

    private static void runs(Definition definition, Function<JsonPathWalk, @Nullable Object> result) {
        definition.runs(call -> {
            Latest<String, JsonPath> paths = new Latest<>(JsonPathSyntax::parse);
            return Definition.boxed(call, values -> result.apply(walk(paths, values)));
        });
    }

    /** The operators have no variables, and are silent. */
    private static JsonPathWalk walk(Latest<String, JsonPath> paths, Kernels.Arguments values) {
        boolean isOperator = values.count() == 2;
        return new JsonPathWalk(
                paths.get(values.text(1)),
                values.json(0),
                isOperator ? null : values.json(2),
                isOperator || values.flag(3));
    }
}
