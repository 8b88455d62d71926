/**
 * {@code riffle import}. The command turns a file into JSON Lines with every value spelt as SQL spells it, and the route
 * checks these against the table and adds them in one transaction.
 */
@NullMarked
package io.riffle.app.importer;

import org.jspecify.annotations.NullMarked;
