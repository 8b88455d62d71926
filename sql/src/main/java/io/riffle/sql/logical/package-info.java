/** Queries as relational algebra, and the rewrites that need no knowledge of buckets. */
@NullMarked
package io.riffle.sql.logical;

import org.jspecify.annotations.NullMarked;
