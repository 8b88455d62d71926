package io.riffle.app.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.engine.Grant;
import io.riffle.pgwire.Passwords;
import io.riffle.sql.schema.Access;
import io.riffle.starter.rest.ChangesRoute;
import jakarta.servlet.http.HttpServletRequest;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.server.resource.InvalidBearerTokenException;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationProvider;
import org.springframework.security.web.authentication.preauth.PreAuthenticatedAuthenticationToken;

/** Finds the roles of a token: one of the configured ones, or else a JWT. One that has a part has that in place of the read role. */
final class Tokens implements AuthenticationManager, Passwords {
    static final String ADMIN = "admin";
    static final String READ = "read";
    static final String PEER = "peer";
    static final String PART = "part";

    private final AuthProperties auth;
    private final Map<String, List<String>> tokensByRole;
    private final Optional<JwtAuthenticationProvider> jwts;

    Tokens(
            AuthProperties auth,
            String peerToken,
            Optional<JwtDecoder> decoder,
            Optional<JwtAuthenticationConverter> converter) {
        this.auth = auth;
        this.tokensByRole = Map.of(ADMIN, auth.adminTokens(), READ, auth.readTokens(), PEER, List.of(peerToken));
        this.jwts = decoder.map(JwtAuthenticationProvider::new);
        jwts.ifPresent(provider -> converter.ifPresent(provider::setJwtAuthenticationConverter));
    }

    /** The bearer token; or the password of basic authentication, which browsers and registry clients can send. */
    static @Nullable String of(HttpServletRequest request) {
        String[] header = Objects.requireNonNullElse(request.getHeader("Authorization"), "")
                .strip()
                .split(" +", 2);
        String token = header.length < 2
                ? ""
                : header[0].equalsIgnoreCase("Basic")
                        ? password(header[1])
                        : header[0].equalsIgnoreCase("Bearer") ? header[1] : "";
        return token.isBlank() ? inAddress(request) : token;
    }

    /** The token in the address of a subscription. Addresses get into logs, so only one for a part is taken from there. */
    static @Nullable String inAddress(HttpServletRequest request) {
        boolean subscribes =
                request.getMethod().equals("GET") && request.getRequestURI().endsWith("/changes");
        return subscribes && request.getHeader("Authorization") == null
                ? request.getParameter(ChangesRoute.TOKEN)
                : null;
    }

    private static String password(String credentials) {
        try {
            String text = new String(Base64.getDecoder().decode(credentials), UTF_8);
            return text.substring(text.indexOf(':') + 1);
        } catch (IllegalArgumentException e) {
            return "";
        }
    }

    /** The result has its {@link Grant} as its principal. */
    @Override
    public Authentication authenticate(Authentication request) {
        byte[] token = ((BearerTokenAuthenticationToken) request).getToken().getBytes(UTF_8);
        Predicate<String> isIt = known -> MessageDigest.isEqual(token, known.getBytes(UTF_8));
        Set<String> roles = new HashSet<>();
        tokensByRole.forEach((role, known) -> {
            if (known.stream().anyMatch(isIt)) {
                roles.add(role);
            }
        });
        List<Part> parts = auth.parts().stream()
                .filter(part -> part.token() != null && isIt.test(requireNonNull(part.token())))
                .toList();
        return roles.isEmpty() && parts.isEmpty() ? ofJwt(request) : granting(roles, parts, Map.of(), Optional.empty());
    }

    /** For a token that has come in an address. */
    Authentication authenticatePart(Authentication request) {
        Authentication caller = authenticate(request);
        if (!AuthorityUtils.authorityListToSet(caller.getAuthorities()).equals(Set.of(PART))) {
            throw new InvalidBearerTokenException("only a token for a part may stand in an address");
        }
        return caller;
    }

    private Authentication ofJwt(Authentication request) {
        Authentication caller =
                requireNonNull(jwts.orElseThrow(() -> new InvalidBearerTokenException("the token is not known"))
                        .authenticate(request));
        Set<String> granted = AuthorityUtils.authorityListToSet(caller.getAuthorities());
        Jwt jwt = (Jwt) requireNonNull(caller.getCredentials());
        return granting(
                Map.of(ADMIN, auth.adminScope(), READ, auth.readScope()).entrySet().stream()
                        .filter(role -> granted.contains("SCOPE_" + role.getValue()))
                        .map(Map.Entry::getKey)
                        .collect(Collectors.toSet()),
                auth.parts().stream()
                        .filter(part -> part.scope() != null && granted.contains("SCOPE_" + part.scope()))
                        .toList(),
                jwt.getClaims(),
                Optional.ofNullable(jwt.getExpiresAt()));
    }

    private static Authentication granting(
            Set<String> roles, List<Part> parts, Map<String, Object> claims, Optional<Instant> expiresAt) {
        boolean isAdmin = roles.contains(ADMIN);
        boolean isLimited = !isAdmin && !parts.isEmpty();
        Access access =
                isAdmin ? Access.ALL : !isLimited && roles.contains(READ) ? Access.READ : Part.access(parts, claims);
        return new PreAuthenticatedAuthenticationToken(
                new Grant(access, expiresAt), "", AuthorityUtils.createAuthorityList(isLimited ? Set.of(PART) : roles));
    }

    @Override
    public Map<String, Grant> known() {
        return Stream.of(
                        auth.adminTokens().stream(),
                        auth.readTokens().stream(),
                        auth.parts().stream().flatMap(part -> Stream.ofNullable(part.token())))
                .flatMap(tokens -> tokens)
                .distinct()
                .collect(Collectors.toMap(token -> token, token -> check(token).orElseThrow()));
    }

    @Override
    public boolean takesOthers() {
        return jwts.isPresent();
    }

    @Override
    public Optional<Grant> check(String password) {
        try {
            return Optional.of(password)
                    .filter(token -> !token.isBlank())
                    .map(token -> authenticate(new BearerTokenAuthenticationToken(token)))
                    .filter(caller -> !Collections.disjoint(
                            AuthorityUtils.authorityListToSet(caller.getAuthorities()), Set.of(ADMIN, READ, PART)))
                    .map(caller -> (Grant) caller.getPrincipal());
        } catch (AuthenticationException e) {
            return Optional.empty();
        }
    }
}
