package io.riffle.pgwire;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.riffle.core.error.SqlState;
import io.riffle.engine.Engine;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;

/** Serves an engine to PostgreSQL's clients. A connection has a thread only while one of its messages is being worked on, and none for a look-up. */
public final class PgServer implements AutoCloseable {

    /** Beyond so many connections that have not finished their handshake, the oldest goes. */
    private static final int MAX_STRANGERS = 256;

    /**
     * @param passwords nothing lets everybody in
     * @param tls makes the engine for a client that asks for TLS
     */
    public record Options(
            InetSocketAddress address,
            int maxConnections,
            Optional<Passwords> passwords,
            Optional<Supplier<SSLEngine>> tls) {}

    private final Engine engine;
    private final Options options;
    private final Scram scram;
    private final SecureRandom random = new SecureRandom();
    private final Set<Connection> strangers = new LinkedHashSet<>();
    private final Map<Integer, Connection> admitted = new HashMap<>();
    private final ExecutorService workers = Executors.newCachedThreadPool(new DefaultThreadFactory("riffle-pg", true));
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(
            Runtime.getRuntime().availableProcessors(),
            new DefaultThreadFactory("riffle-pg-io", true),
            NioIoHandler.newFactory());
    private final Channel listener;
    private int lastId;

    /** @throws IOException if the address cannot be had */
    public PgServer(Engine engine, Options options) throws IOException {
        this.engine = engine;
        this.options = options;
        this.scram = new Scram(options.passwords().map(Passwords::known).orElse(Map.of()));
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel);
                    }
                })
                .bind(options.address())
                .awaitUninterruptibly();
        this.listener = bound.channel();
        if (!bound.isSuccess()) {
            close();
            throw new IOException(
                    "cannot listen on port " + options.address().getPort() + ": "
                            + bound.cause().getMessage(),
                    bound.cause());
        }
    }

    public int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    public synchronized int connections() {
        return admitted.size();
    }

    private synchronized void accept(Channel channel) {
        Frames frames = new Frames();
        Connection connection = new Connection(this, channel, frames);
        channel.pipeline().addLast(frames, connection);
        if (strangers.size() >= MAX_STRANGERS) {
            Connection oldest = strangers.iterator().next();
            strangers.remove(oldest);
            oldest.end(SqlState.TOO_MANY_CONNECTIONS.error("too many clients have not finished connecting"));
        }
        strangers.add(connection);
    }

    /** Returns the number by which a client can name the connection. */
    synchronized int admit(Connection connection) {
        if (admitted.size() >= options.maxConnections()) {
            throw SqlState.TOO_MANY_CONNECTIONS.error(
                    "sorry, too many clients already; riffle.pgwire.max-connections is %s", options.maxConnections());
        }
        strangers.remove(connection);
        do {
            lastId = lastId % Integer.MAX_VALUE + 1;
        } while (admitted.putIfAbsent(lastId, connection) != null);
        return lastId;
    }

    synchronized void forget(Connection connection, int id) {
        strangers.remove(connection);
        admitted.remove(id, connection);
    }

    void cancel(int id, int secret) {
        Connection named;
        synchronized (this) {
            named = admitted.get(id);
        }
        if (named != null) {
            named.cancel(secret);
        }
    }

    int newSecret() {
        return random.nextInt();
    }

    Engine engine() {
        return engine;
    }

    Executor workers() {
        return workers;
    }

    Optional<Passwords> passwords() {
        return options.passwords();
    }

    Scram scram() {
        return scram;
    }

    Optional<SSLEngine> newTlsEngine() {
        return options.tls().map(Supplier::get).map(tls -> {
            tls.setUseClientMode(false);
            return tls;
        });
    }

    /** Tells each client, and gives their transactions a moment to be rolled back. */
    @Override
    public void close() {
        listener.close().awaitUninterruptibly();
        List<Connection> all;
        synchronized (this) {
            all = Stream.concat(strangers.stream(), admitted.values().stream()).toList();
        }
        all.forEach(connection ->
                connection.end(SqlState.ADMIN_SHUTDOWN.error("terminating connection, since the server is stopping")));
        loops.shutdownGracefully(all.isEmpty() ? 0 : 100, 5000, TimeUnit.MILLISECONDS)
                .awaitUninterruptibly();
        workers.shutdown();
        try {
            workers.awaitTermination(5, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
