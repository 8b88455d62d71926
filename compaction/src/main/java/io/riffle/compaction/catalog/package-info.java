/** Opens Iceberg catalogs, with defaults that need no server. */
@NullMarked
package io.riffle.compaction.catalog;

import org.jspecify.annotations.NullMarked;
