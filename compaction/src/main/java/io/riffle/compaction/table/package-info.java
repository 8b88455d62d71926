/** What the sink and the worker both do with an Iceberg table: list files, read and write deletes, mark epochs. */
@NullMarked
package io.riffle.compaction.table;

import org.jspecify.annotations.NullMarked;
