/** PostgreSQL's types: their values, how those lie in columns, and their text forms. */
@NullMarked
package io.riffle.core.type;

import org.jspecify.annotations.NullMarked;
