/** Long comparisons with PostgreSQL, through the planner and the operators but with no broker. */
@NullMarked
package io.riffle.bench.suites;

import org.jspecify.annotations.NullMarked;
