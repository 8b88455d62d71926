/**
 * The compaction worker. {@link io.riffle.compaction.Compactor} plans groups of files, rewrites each through an
 * external sort, and swaps the result in with one commit.
 */
@NullMarked
package io.riffle.compaction;

import org.jspecify.annotations.NullMarked;
