package io.riffle.starter.api;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The engine inside your application, as a bean. It is safe for many threads.
 *
 * <p>A row becomes your type as its JSON would by Jackson: a record, or a {@code Map}. A component such as {@code userId}
 * takes the column {@code "userId"}, or else {@code user_id}, and likewise within jsonb. It is an error if there is neither,
 * unless the component is an {@code Optional}, or if the value does not fit, as 2.9 or NULL does not fit an {@code int}.
 * A row of one column may also become that value, such as a {@code Long} or a {@code byte[]}.
 *
 * <p>A parameter, for {@code $1} and so on, is a number, a boolean,
 * {@code byte[]}, null, or anything whose {@code toString} is SQL's text for it, as for a UUID or an {@code Instant}.
 * Failures are {@link RiffleException}s.
 */
public interface Riffle {
    /** Runs statements, and returns how many rows the last one returned or changed. */
    long execute(String sql, @Nullable Object... parameters);

    /** Runs a query on all that is in its input topics now, waiting for views to get there. */
    <T> List<T> query(Class<T> rowType, String sql, @Nullable Object... parameters);

    /** Runs a query on the last complete epoch of views and stored tables, at once. That works while Kafka is away, too. */
    <T> List<T> queryLatest(Class<T> rowType, String sql, @Nullable Object... parameters);

    /**
     * Gives a view's content, and then its changes, to a listener on a thread of the subscription's own. A listener that
     * throws, or falls far behind, ends its subscription.
     */
    <T> Subscription subscribe(Class<T> rowType, String view, Consumer<Update<T>> listener);
}
