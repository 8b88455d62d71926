/** SQL text to statements, by the parser that the build generates from Calcite's grammar. */
@NullMarked
package io.riffle.sql.parse;

import org.jspecify.annotations.NullMarked;
