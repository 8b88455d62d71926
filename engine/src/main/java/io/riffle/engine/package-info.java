/** Runs statements: keeps the catalog's views running, answers queries from them, and writes to Riffle's own tables. */
@NullMarked
package io.riffle.engine;

import org.jspecify.annotations.NullMarked;
