package io.riffle.starter;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code riffle.pgwire.*} properties.
 *
 * @param port where PostgreSQL's clients connect; 0 for any that is free, and none if it is negative or not set
 * @param address what to listen on; {@code server.address} if not set, and else loopback
 * @param maxConnections how many clients may be connected
 * @param sslBundle the bundle for clients that ask for TLS; that of the web server if not set
 */
@ConfigurationProperties(prefix = "riffle.pgwire", ignoreUnknownFields = false)
public record PgwireProperties(
        @Nullable Integer port,
        @Nullable String address,
        @DefaultValue("1000") int maxConnections,
        @Nullable String sslBundle) {}
