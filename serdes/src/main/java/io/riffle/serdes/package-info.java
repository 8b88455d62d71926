/** Messages to batches. A message that cannot be read becomes an error that names it, and the rest go on. */
@NullMarked
package io.riffle.serdes;

import org.jspecify.annotations.NullMarked;
