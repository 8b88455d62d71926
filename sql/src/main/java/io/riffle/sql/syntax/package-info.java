/** The syntax tree: Calcite's nodes for the clauses of queries, and plain named forms for expressions. */
@NullMarked
package io.riffle.sql.syntax;

import org.jspecify.annotations.NullMarked;
