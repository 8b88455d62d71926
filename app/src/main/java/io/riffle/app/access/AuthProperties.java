package io.riffle.app.access;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;

/**
 * The {@code riffle.auth.*} properties. JWTs are checked as {@code spring.security.oauth2.resourceserver.jwt.*} says.
 *
 * @param adminTokens bearer tokens that may do everything
 * @param readTokens bearer tokens that may only read
 * @param adminScope the scope of a JWT that may do everything
 * @param readScope the scope of a JWT that may only read
 * @param disabled lets a server without authentication listen on an address other than loopback
 * @param allowedHosts the domain names under which browsers reach this server, if it has no authentication or a proxy changes them
 * @param allowedOrigins the origins whose pages may read
 * @param parts the tokens and scopes that may read only some views, or some of their rows
 */
@ConfigurationProperties("riffle.auth")
public record AuthProperties(
        @DefaultValue List<String> adminTokens,
        @DefaultValue List<String> readTokens,
        @DefaultValue("riffle.admin") String adminScope,
        @DefaultValue("riffle.read") String readScope,
        @DefaultValue("false") boolean disabled,
        @DefaultValue List<String> allowedHosts,
        @DefaultValue List<String> allowedOrigins,
        @DefaultValue List<Part> parts) {
    private static final List<String> JWT_KEYS = List.of("issuer-uri", "jwk-set-uri", "public-key-location");
    private static final int MIN_TOKEN_LENGTH = 16;

    /** Whether any way to authenticate is set up. */
    boolean isOn(Environment environment) {
        return !adminTokens.isEmpty()
                || !readTokens.isEmpty()
                || !parts.isEmpty()
                || JWT_KEYS.stream()
                        .anyMatch(key ->
                                environment.containsProperty("spring.security.oauth2.resourceserver.jwt." + key));
    }

    /**
     * Checks the properties before anything is started, and lets instances call each other with the first admin token if
     * they have no other.
     *
     * @return why the server must not start, if it must not
     */
    public static Optional<String> prepare(ConfigurableEnvironment environment) {
        AuthProperties auth = Binder.get(environment).bindOrCreate("riffle.auth", AuthProperties.class);
        String address = environment.getRequiredProperty("server.address");
        boolean hasWeakToken = Stream.of(
                        auth.adminTokens.stream(),
                        auth.readTokens.stream(),
                        auth.parts.stream().flatMap(part -> Stream.ofNullable(part.token())),
                        Stream.ofNullable(environment.getProperty("riffle.peer-token")))
                .flatMap(tokens -> tokens)
                .anyMatch(token -> token.length() < MIN_TOKEN_LENGTH || !token.matches("[\\w.~+/-]+=*"));
        if (hasWeakToken) {
            return Optional.of("a token needs at least " + MIN_TOKEN_LENGTH
                    + " characters, of letters, digits and ._~+/-; try openssl rand -hex 16");
        }
        for (int place = 0; place < auth.parts.size(); place++) {
            Optional<String> fault = auth.parts.get(place).fault().map(("riffle.auth.parts[" + place + "] ")::concat);
            if (fault.isPresent()) {
                return fault;
            }
        }
        if (!auth.allowedOrigins.stream().allMatch(origin -> origin.matches("https?://[^/*\\s]+"))) {
            return Optional.of("each of riffle.auth.allowed-origins must look like https://HOST or https://HOST:PORT");
        }
        if (auth.isOn(environment) && auth.disabled) {
            return Optional.of("riffle.auth.disabled is set beside tokens or a JWT issuer; choose one");
        }
        if (!auth.isOn(environment) && !auth.disabled && !isLoopback(address)) {
            return Optional.of("will not listen on " + address
                    + " without authentication; set riffle.auth.admin-tokens or a JWT issuer,"
                    + " or else riffle.auth.disabled=true");
        }
        if (!auth.adminTokens.isEmpty()) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource("peer token", Map.of("riffle.peer-token", auth.adminTokens.get(0))));
        }
        return Optional.empty();
    }

    private static boolean isLoopback(String address) {
        try {
            return InetAddress.getByName(address).isLoopbackAddress();
        } catch (UnknownHostException e) {
            return false;
        }
    }

    @Override
    public String toString() {
        return "AuthProperties[tokens are not shown]";
    }
}
