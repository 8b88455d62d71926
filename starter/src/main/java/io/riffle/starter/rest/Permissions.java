package io.riffle.starter.rest;

/** Says what the caller of the current request may do. Without such a bean, whoever gets to a route may do all of it. */
@FunctionalInterface
public interface Permissions {
    /** Whether it may run statements other than SELECT, EXPLAIN and SHOW. */
    boolean mayChange();
}
