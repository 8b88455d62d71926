package io.riffle.starter;

import io.riffle.engine.peer.PeerClient;
import io.riffle.engine.peer.PeerSecret;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.web.context.WebApplicationContext;

/** Works out from the web server's properties how instances reach each other. */
final class PeerAddress {
    private PeerAddress() {}

    static PeerClient.Settings of(RiffleProperties properties, PeerSecret secret, ApplicationContext context) {
        Environment environment = context.getEnvironment();
        boolean tls = Binder.get(environment)
                        .bind("server.ssl", Bindable.mapOf(String.class, Object.class))
                        .isBound()
                && environment.getProperty("server.ssl.enabled", Boolean.class, true);
        String address = properties.advertisedAddress();
        int port = environment.getProperty("server.port", Integer.class, 8080);
        if (address == null && port > 0 && context instanceof WebApplicationContext) {
            String host = host(environment.getProperty("server.address", "0.0.0.0"));
            address = (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
        }
        return new PeerClient.Settings(
                address,
                tls ? "https" : "http",
                environment.getProperty("server.servlet.context-path", "").replaceFirst("/$", ""),
                secret);
    }

    private static String host(String bound) {
        try {
            return InetAddress.getByName(bound).isAnyLocalAddress()
                    ? InetAddress.getLocalHost().getHostAddress()
                    : bound;
        } catch (UnknownHostException e) {
            throw new UncheckedIOException("cannot find this host's address; set riffle.advertised-address", e);
        }
    }
}
