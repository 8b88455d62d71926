/** The physical plan: plain data that the catalog stores, so that a newer planner never changes a running view. */
@NullMarked
package io.riffle.core.plan;

import org.jspecify.annotations.NullMarked;
