/** Syntax to relational algebra: names and types, resolved by PostgreSQL's rules. Calcite's validator is not used, since it differs from those in its numeric types, its coercions and the precision of timestamps. */
@NullMarked
package io.riffle.sql.bind;

import org.jspecify.annotations.NullMarked;
