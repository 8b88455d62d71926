/** Relational algebra to a plan: where rows lie among the buckets, which exchanges that calls for, and which operators. */
@NullMarked
package io.riffle.sql.physical;

import org.jspecify.annotations.NullMarked;
