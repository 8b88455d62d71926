/** Arrangements: keyed collections held as a few sorted runs, in chunks, in any store of byte entries. */
@NullMarked
package io.riffle.state;

import org.jspecify.annotations.NullMarked;
