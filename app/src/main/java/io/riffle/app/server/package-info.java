/** The server process: Spring Boot with Riffle's starter, and a Kafka broker inside if none is given. */
@NullMarked
package io.riffle.app.server;

import org.jspecify.annotations.NullMarked;
