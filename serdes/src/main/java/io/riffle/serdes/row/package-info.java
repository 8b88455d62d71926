/** What all formats share: the columns to read, how a message's values become theirs, and the rows so far. */
@NullMarked
package io.riffle.serdes.row;

import org.jspecify.annotations.NullMarked;
