/** Scalar expressions and their evaluation, a column at a time. A failure belongs to its row and never stops a batch. */
@NullMarked
package io.riffle.core.expr;

import org.jspecify.annotations.NullMarked;
