/** The catalog: a compacted topic of tables and views, which every instance follows. */
@NullMarked
package io.riffle.engine.catalog;

import org.jspecify.annotations.NullMarked;
