/** The Schema Registry that the server offers at {@code /registry} when it is given no other. */
@NullMarked
package io.riffle.app.registry;

import org.jspecify.annotations.NullMarked;
