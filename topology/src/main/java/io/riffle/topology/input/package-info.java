/** Fetches and decodes the topics that the views of a pool read on one instance. */
@NullMarked
package io.riffle.topology.input;

import org.jspecify.annotations.NullMarked;
