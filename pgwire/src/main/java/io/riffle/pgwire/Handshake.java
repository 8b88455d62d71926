package io.riffle.pgwire;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.Grant;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Settings;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** A connection from its first message until it is known who has made it. Whatever it throws ends the connection. */
final class Handshake {

    private static final int MAJOR_VERSION = 3;
    private static final int OK = 0;
    private static final int SEND_PASSWORD = 3;
    private static final int SASL = 10;
    private static final int SASL_CONTINUE = 11;
    private static final int SASL_FINAL = 12;

    /** In {@code options}: {@code -c name=value} or {@code --name=value}, with a backslash before a space within a value. */
    private static final Pattern OPTION = Pattern.compile("\\G\\s*(?:-c\\s*|--)([^=\\s]+)=((?:\\\\.|[^\\s\\\\])*+)");

    /** Who has connected. */
    record Outcome(Caller caller, Optional<Instant> expiresAt) {}

    private final PgServer server;
    private final Channel channel;
    private final Replies replies;
    private final Map<String, String> parameters = new LinkedHashMap<>();
    private final Set<Integer> requests = new HashSet<>();
    private boolean isEncrypted;
    private boolean sendsPassword;
    private Scram.@Nullable Exchange exchange;

    Handshake(PgServer server, Channel channel, Replies replies) {
        this.server = server;
        this.channel = channel;
        this.replies = replies;
    }

    /** Nothing until it is done. */
    Optional<Outcome> take(Message message) {
        if (message.type() == Message.FIRST && parameters.isEmpty()) {
            return first(message);
        }
        if (message.type() != 'p') {
            throw SqlState.PROTOCOL_VIOLATION.error("expected a password");
        }
        if (sendsPassword) {
            return Optional.of(
                    admit(server.passwords().orElseThrow().check(message.text()).orElseThrow(Handshake::refused)));
        }
        if (exchange == null) {
            if (!message.text().equals(Scram.MECHANISM)) {
                throw SqlState.PROTOCOL_VIOLATION.error("the only mechanism is %s", Scram.MECHANISM);
            }
            exchange = server.scram().new Exchange(Message.decode(message.bytes(message.integer())));
            replies.authentication(SASL_CONTINUE, exchange.challenge());
            return Optional.empty();
        }
        Scram.Success success = exchange.finish(Message.decode(message.rest()))
                .orElseThrow(() -> server.passwords().orElseThrow().takesOthers()
                        ? SqlState.INVALID_PASSWORD.error(
                                "the password is no known token; a JWT is taken only over TLS")
                        : refused());
        replies.authentication(SASL_FINAL, success.message());
        return Optional.of(admit(success.grant()));
    }

    private static SqlException refused() {
        return SqlState.INVALID_PASSWORD.error("password authentication failed: the password must be a token");
    }

    private Optional<Outcome> first(Message message) {
        int code = message.integer();
        if (code == Frames.CANCEL_REQUEST) {
            server.cancel(message.integer(), message.integer());
            channel.close();
            return Optional.empty();
        }
        if ((code == Frames.TLS_REQUEST || code == Frames.GSS_REQUEST) && !isEncrypted && requests.add(code)) {
            Optional<SSLEngine> tls = code == Frames.TLS_REQUEST ? server.newTlsEngine() : Optional.empty();
            // The handler lets its first write through as it is.
            tls.ifPresent(engine -> channel.pipeline().addFirst(new SslHandler(engine, true)));
            isEncrypted = tls.isPresent();
            channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {(byte) (isEncrypted ? 'S' : 'N')}));
            return Optional.empty();
        }
        if (code >>> 16 != MAJOR_VERSION) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "unsupported frontend protocol %s.%s; the server has 3.0", code >>> 16, code & 0xFFFF);
        }
        for (String name = message.text(); !name.isEmpty(); name = message.text()) {
            parameters.put(name, message.text());
        }
        if (parameters.getOrDefault("user", "").isEmpty()) {
            throw SqlState.INVALID_AUTHORIZATION_SPECIFICATION.error("no user name is given; any will do");
        }
        negotiate(code & 0xFFFF);
        Optional<Passwords> passwords = server.passwords();
        if (passwords.isEmpty()) {
            return Optional.of(admit(Grant.ALL));
        }
        boolean isLocal = channel.remoteAddress() instanceof InetSocketAddress address
                && address.getAddress().isLoopbackAddress();
        sendsPassword = passwords.get().takesOthers() && (isEncrypted || isLocal);
        replies.authentication(sendsPassword ? SEND_PASSWORD : SASL, sendsPassword ? "" : Scram.MECHANISM + "\0\0");
        return Optional.empty();
    }

    /** Tells a newer client to do without what it has asked for. */
    private void negotiate(int minorVersion) {
        List<String> extensions = parameters.keySet().stream()
                .filter(name -> name.startsWith("_pq_."))
                .toList();
        if (minorVersion > 0 || !extensions.isEmpty()) {
            ByteBuf out = replies.begin('v').writeInt(MAJOR_VERSION << 16).writeInt(extensions.size());
            extensions.forEach(name -> Replies.text(out, name));
            extensions.forEach(parameters::remove);
        }
    }

    private Outcome admit(Grant grant) {
        String user = requireNonNull(parameters.remove("user"));
        String database = Objects.requireNonNullElse(parameters.remove("database"), user);
        String options = Objects.requireNonNullElse(parameters.remove("options"), "");
        if (!OPTION.matcher(options).replaceAll("").isBlank()) {
            throw SqlState.SYNTAX_ERROR.error("options must look like -c name=value");
        }
        OPTION.matcher(options)
                .results()
                .forEach(each -> parameters.putIfAbsent(
                        each.group(1).replace('-', '_'), each.group(2).replaceAll("\\\\(.)", "$1")));
        Settings settings = Settings.DEFAULT;
        for (Map.Entry<String, String> parameter : parameters.entrySet()) {
            settings = settings.with(parameter.getKey(), parameter.getValue());
        }
        replies.authentication(OK, "");
        return new Outcome(new Caller(user, database, grant.access(), settings), grant.expiresAt());
    }
}
