package io.riffle.app.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import jakarta.servlet.http.HttpServletRequest;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.server.resource.InvalidBearerTokenException;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationProvider;
import org.springframework.security.web.authentication.preauth.PreAuthenticatedAuthenticationToken;

/** Finds the roles of a token: one of the configured ones, or else a JWT. */
final class Tokens implements AuthenticationManager {
    static final String ADMIN = "admin";
    static final String READ = "read";
    static final String PEER = "peer";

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
        return token.isBlank() ? null : token;
    }

    private static String password(String credentials) {
        try {
            String text = new String(Base64.getDecoder().decode(credentials), UTF_8);
            return text.substring(text.indexOf(':') + 1);
        } catch (IllegalArgumentException e) {
            return "";
        }
    }

    @Override
    public Authentication authenticate(Authentication request) {
        byte[] token = ((BearerTokenAuthenticationToken) request).getToken().getBytes(UTF_8);
        List<String> roles = new ArrayList<>();
        tokensByRole.forEach((role, known) -> {
            if (known.stream().anyMatch(each -> MessageDigest.isEqual(token, each.getBytes(UTF_8)))) {
                roles.add(role);
            }
        });
        return new PreAuthenticatedAuthenticationToken(
                "token", "", AuthorityUtils.createAuthorityList(roles.isEmpty() ? rolesOfJwt(request) : roles));
    }

    private List<String> rolesOfJwt(Authentication request) {
        Authentication jwt = jwts.orElseThrow(() -> new InvalidBearerTokenException("the token is not known"))
                .authenticate(request);
        Set<String> granted =
                AuthorityUtils.authorityListToSet(requireNonNull(jwt).getAuthorities());
        return Map.of(ADMIN, auth.adminScope(), READ, auth.readScope()).entrySet().stream()
                .filter(role -> granted.contains("SCOPE_" + role.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }
}
