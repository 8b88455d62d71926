/** The Schema Registry as Riffle sees it, and a client for its REST API. */
@NullMarked
package io.riffle.serdes.registry;

import org.jspecify.annotations.NullMarked;
