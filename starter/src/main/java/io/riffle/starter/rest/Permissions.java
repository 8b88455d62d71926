package io.riffle.starter.rest;

import io.riffle.core.error.SqlState;
import io.riffle.engine.Grant;
import io.riffle.sql.schema.Access;
import java.util.Optional;

/** Says what the caller of the current request may do. Without such a bean, whoever gets to a route may do all of it. */
@FunctionalInterface
public interface Permissions {
    Permissions ALL = () -> true;

    /** Whether it may run statements other than SELECT, EXPLAIN and SHOW. */
    boolean mayChange();

    /** The same, with what else limits it. */
    default Grant grant() {
        return new Grant(mayChange() ? Access.ALL : Access.READ, Optional.empty());
    }

    /** Throws if the caller may see only some views. */
    default void requireWhole() {
        if (grant().access().isLimited()) {
            throw SqlState.INSUFFICIENT_PRIVILEGE.error("the token may read only the rows of its views");
        }
    }
}
