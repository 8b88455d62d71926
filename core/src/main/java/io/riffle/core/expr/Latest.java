package io.riffle.core.expr;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Remembers what the latest pattern or format was compiled to, since it is nearly always the next one too. */
final class Latest<K, V> {
    private final Function<K, V> compile;
    private @Nullable K key;
    private @Nullable V value;

    Latest(Function<K, V> compile) {
        this.compile = compile;
    }

    V get(K wanted) {
        if (value == null || !wanted.equals(key)) {
            value = compile.apply(wanted);
            key = wanted;
        }
        return value;
    }
}
