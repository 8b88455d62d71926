/** Riffle's engine and REST routes as a Spring Boot auto-configuration. */
@NullMarked
package io.riffle.starter;

import org.jspecify.annotations.NullMarked;
