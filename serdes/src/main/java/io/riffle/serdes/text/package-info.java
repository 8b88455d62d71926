/** Messages that are delimited text, or one value as they are. */
@NullMarked
package io.riffle.serdes.text;

import org.jspecify.annotations.NullMarked;
