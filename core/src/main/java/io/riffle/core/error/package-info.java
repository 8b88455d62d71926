/** Failures that carry PostgreSQL's SQLSTATE, for statements and for single rows alike. */
@NullMarked
package io.riffle.core.error;

import org.jspecify.annotations.NullMarked;
