/** How instances learn of each other's buckets and readers, and call each other. */
@NullMarked
package io.riffle.engine.peer;

import org.jspecify.annotations.NullMarked;
