package io.riffle.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.riffle.core.type.Kind;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import java.util.List;
import java.util.function.Function;

/** Keeps the plans of the texts that come again and again from callers who prepare nothing. */
final class PreparedTexts {

    private static final int MAX_KEPT_CHARS = 10_000;

    private record Key(String sql, List<Kind> kinds, Caller caller) {}

    private final Cache<Key, List<Prepared>> kept =
            Caffeine.newBuilder().maximumSize(500).executor(Runnable::run).build();

    List<Prepared> of(String sql, List<Kind> kinds, Caller caller) {
        Function<Key, List<Prepared>> prepare = any -> SqlStatement.parse(sql).stream()
                .map(each -> new Prepared(each, kinds))
                .toList();
        Key key = new Key(sql, kinds, caller);
        return sql.length() > MAX_KEPT_CHARS ? prepare.apply(key) : kept.get(key, prepare);
    }
}
