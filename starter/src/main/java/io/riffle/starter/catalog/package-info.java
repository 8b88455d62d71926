/** The catalog: a compacted topic of tables and views, which every instance follows. */
@NullMarked
package io.riffle.starter.catalog;

import org.jspecify.annotations.NullMarked;
