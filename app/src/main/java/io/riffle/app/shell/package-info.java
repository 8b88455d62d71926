/** {@code riffle sql}: a client of the REST routes, for a person at a terminal and for scripts. */
@NullMarked
package io.riffle.app.shell;

import org.jspecify.annotations.NullMarked;
