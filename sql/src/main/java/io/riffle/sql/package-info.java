/** SQL text to commands and plans. {@link io.riffle.sql.SqlStatement} is the way in. */
@NullMarked
package io.riffle.sql;

import org.jspecify.annotations.NullMarked;
