/** The executable: its command line, and the server that it starts. */
@NullMarked
package io.riffle.app;

import org.jspecify.annotations.NullMarked;
