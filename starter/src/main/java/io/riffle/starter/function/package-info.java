/** Methods of Java as functions in SQL. */
@NullMarked
package io.riffle.starter.function;

import org.jspecify.annotations.NullMarked;
