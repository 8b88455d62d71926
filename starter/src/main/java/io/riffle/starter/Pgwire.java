package io.riffle.starter;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.engine.Engine;
import io.riffle.pgwire.Passwords;
import io.riffle.pgwire.PgServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.WebServerSslBundle;
import org.springframework.context.ApplicationContext;

/** The port for PostgreSQL's clients, if there is to be one. */
public final class Pgwire implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Pgwire.class);

    /**
     * What the program around the engine says where the properties do not.
     *
     * @param port one to try, and to do without if it is taken
     * @param mayBeOpen whether it may listen beyond loopback without passwords
     */
    public record Defaults(int port, Optional<Passwords> passwords, boolean mayBeOpen) {}

    private final Optional<PgServer> server;

    Pgwire(Engine engine, PgwireProperties properties, ApplicationContext context) throws IOException {
        Defaults defaults = context.getBeanProvider(Defaults.class)
                .getIfAvailable(() -> new Defaults(
                        -1,
                        Optional.ofNullable(
                                context.getBeanProvider(Passwords.class).getIfAvailable()),
                        false));
        int port = Objects.requireNonNullElse(properties.port(), defaults.port());
        this.server = port < 0
                ? Optional.empty()
                : listen(engine, options(properties, port, defaults, context), properties.port() == null);
    }

    private static PgServer.Options options(
            PgwireProperties properties, int port, Defaults defaults, ApplicationContext context) throws IOException {
        InetAddress address = InetAddress.getByName(Objects.requireNonNullElse(
                properties.address(), context.getEnvironment().getProperty("server.address", "127.0.0.1")));
        if (!address.isLoopbackAddress() && defaults.passwords().isEmpty() && !defaults.mayBeOpen()) {
            throw SqlState.INVALID_AUTHORIZATION_SPECIFICATION.error(
                    "will not serve PostgreSQL's clients on %s without authentication; set riffle.pgwire.address to loopback",
                    address.getHostAddress());
        }
        return new PgServer.Options(
                new InetSocketAddress(address, port),
                properties.maxConnections(),
                defaults.passwords(),
                tls(properties.sslBundle(), context));
    }

    private static Optional<Supplier<SSLEngine>> tls(@Nullable String name, ApplicationContext context) {
        Ssl web = Binder.get(context.getEnvironment())
                .bind("server.ssl", Ssl.class)
                .orElse(null);
        if (name == null && !Ssl.isEnabled(web)) {
            return Optional.empty();
        }
        SslBundles bundles = context.getBean(SslBundles.class);
        SslBundle first = name != null ? bundles.getBundle(name) : WebServerSslBundle.get(web, bundles);
        AtomicReference<SSLContext> current = new AtomicReference<>(first.createSslContext());
        Optional.ofNullable(name != null ? name : requireNonNull(web).getBundle())
                .ifPresent(bundle ->
                        bundles.addBundleUpdateHandler(bundle, renewed -> current.set(renewed.createSslContext())));
        return Optional.of(() -> {
            SSLEngine engine = requireNonNull(current.get()).createSSLEngine();
            Optional.ofNullable(first.getOptions().getEnabledProtocols()).ifPresent(engine::setEnabledProtocols);
            Optional.ofNullable(first.getOptions().getCiphers()).ifPresent(engine::setEnabledCipherSuites);
            return engine;
        });
    }

    private static Optional<PgServer> listen(Engine engine, PgServer.Options options, boolean mayDoWithout) {
        try {
            return Optional.of(new PgServer(engine, options));
        } catch (IOException e) {
            if (!mayDoWithout) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
            LOG.warn("PostgreSQL's clients cannot connect: {}. Choose another with --pg-port", e.getMessage());
            return Optional.empty();
        }
    }

    public Optional<Integer> port() {
        return server.map(PgServer::port);
    }

    @Override
    public void close() {
        server.ifPresent(PgServer::close);
    }
}
