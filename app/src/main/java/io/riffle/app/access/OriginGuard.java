package io.riffle.app.access;

import io.riffle.core.error.SqlState;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.cors.DefaultCorsProcessor;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Keeps other sites' pages away, but lets those of listed origins read. A browser names the page's origin on a request that can change something. A site that
 * points its own domain at this server gets past that, but then that domain is the request's host.
 */
final class OriginGuard extends OncePerRequestFilter {
    /** Addresses, and names that no public DNS can serve. */
    private static final Pattern SAFE_HOST =
            Pattern.compile("[0-9.]+|\\[?[0-9a-f.]*:[0-9a-f:.]*]?|[^.]+|.*\\.localhost");

    private static final Pattern READ_PATH = Pattern.compile("/v1/(sql|views(/.*)?)");
    private static final String OTHER_ORIGIN = OriginGuard.class.getName();

    private final Set<String> allowedHosts;
    private final CorsConfiguration reading = new CorsConfiguration();
    private final boolean checksHost;

    /** With authentication any host will do, as a browser has no credentials for a stranger's domain. */
    OriginGuard(List<String> allowedHosts, List<String> allowedOrigins, boolean checksHost) {
        // Credentials that a browser remembers are not allowed: a page must send a token of its own.
        reading.setAllowedOrigins(allowedOrigins);
        reading.setAllowedMethods(List.of("GET", "HEAD", "POST"));
        reading.setAllowedHeaders(List.of("Authorization", "Content-Type", "Last-Event-ID", "Cache-Control"));
        reading.setExposedHeaders(List.of("Retry-After"));
        reading.setMaxAge(Duration.ofHours(1));
        this.allowedHosts =
                allowedHosts.stream().map(host -> host.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
        this.checksHost = checksHost;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        String host = request.getServerName().toLowerCase(Locale.ROOT);
        String origin = request.getHeader("Origin");
        if (checksHost && !SAFE_HOST.matcher(host).matches() && !allowedHosts.contains(host)) {
            refuse(
                    response,
                    "this server does not know itself by the request's host name; add that to riffle.auth.allowed-hosts");
        } else if (origin == null || isOwn(origin.toLowerCase(Locale.ROOT), request)) {
            chain.doFilter(request, response);
        } else if (reading.checkOrigin(origin) == null) {
            refuse(response, "a page of another origin may not call this server");
        } else if (!READ_PATH.matcher(request.getServletPath()).matches()) {
            refuse(response, "a page of another origin may only read views");
        } else if (new DefaultCorsProcessor().processRequest(reading, request, response)
                && !CorsUtils.isPreFlightRequest(request)) {
            request.setAttribute(OTHER_ORIGIN, true);
            chain.doFilter(request, response);
        }
    }

    /** Whether the current request is from the page of a listed origin. */
    static boolean isFromOtherOrigin() {
        return RequestContextHolder.currentRequestAttributes()
                        .getAttribute(OTHER_ORIGIN, RequestAttributes.SCOPE_REQUEST)
                != null;
    }

    private boolean isOwn(String origin, HttpServletRequest request) {
        String authority = origin.replaceFirst("^https?://", "");
        return authority.equalsIgnoreCase(request.getHeader("Host"))
                || (origin.startsWith("https://") && allowedHosts.contains(authority));
    }

    private static void refuse(HttpServletResponse response, String why) throws IOException {
        Refusal.send(response, HttpStatus.FORBIDDEN, SqlState.INSUFFICIENT_PRIVILEGE, why);
    }
}
