package io.riffle.engine.conformance;

/**
 * Something that an expression can read.
 *
 * @param isColumn false for an aggregate or a computed group key, which a subquery cannot read
 */
record Term(String sql, Family family, boolean isColumn) {}
