/**
 * Parquet files to and from rows of bytes. A row holds the levels and values of Parquet's leaf columns, so sorting
 * and writing need to know nothing of types or nesting.
 */
@NullMarked
package io.riffle.compaction.parquet;

import org.jspecify.annotations.NullMarked;
