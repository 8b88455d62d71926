/** Window functions: what a plan says of them, and their values for rows that are in memory. */
@NullMarked
package io.riffle.core.window;

import org.jspecify.annotations.NullMarked;
