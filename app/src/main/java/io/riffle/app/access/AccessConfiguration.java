package io.riffle.app.access;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.engine.Grant;
import io.riffle.engine.peer.PeerSecret;
import io.riffle.sql.schema.Access;
import io.riffle.starter.Pgwire;
import io.riffle.starter.RiffleProperties;
import io.riffle.starter.rest.Permissions;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.tomcat.util.buf.EncodedSolidusHandling;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.config.observation.SecurityObservationSettings;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationConverter;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.firewall.HttpFirewall;
import org.springframework.security.web.firewall.StrictHttpFirewall;
import org.springframework.security.web.header.HeaderWriterFilter;

/** The roles that routes need. What is not named here needs the admin role. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(AuthProperties.class)
public class AccessConfiguration {
    private static final int PG_PORT = 5480;

    @Bean
    Tokens tokens(
            AuthProperties auth,
            PeerSecret secret,
            Optional<JwtDecoder> decoder,
            Optional<JwtAuthenticationConverter> converter) {
        return new Tokens(auth, secret.token(), decoder, converter);
    }

    @Bean
    Pgwire.Defaults pgwireDefaults(AuthProperties auth, Tokens tokens, Environment environment) {
        return new Pgwire.Defaults(
                PG_PORT, auth.isOn(environment) ? Optional.of(tokens) : Optional.empty(), auth.disabled());
    }

    @Bean
    SecurityFilterChain access(
            HttpSecurity http, AuthProperties auth, RiffleProperties riffle, Tokens tokens, Environment environment) {
        List<String> hosts = new ArrayList<>(auth.allowedHosts());
        Optional.ofNullable(riffle.advertisedAddress())
                .ifPresent(address -> hosts.add(address.substring(0, address.lastIndexOf(':'))));
        // There are no cookies, and the guard does for credentials that a browser remembers what a CSRF token would.
        http.csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .requestCache(AbstractHttpConfigurer::disable)
                .servletApi(AbstractHttpConfigurer::disable)
                .addFilterAfter(
                        new OriginGuard(hosts, auth.allowedOrigins(), !auth.isOn(environment)),
                        HeaderWriterFilter.class);
        if (!auth.isOn(environment)) {
            return http.anonymous(AbstractHttpConfigurer::disable)
                    .exceptionHandling(AbstractHttpConfigurer::disable)
                    .build();
        }
        return http.authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers("/actuator/health/**")
                        .permitAll()
                        .requestMatchers("/internal/**")
                        .hasAuthority(Tokens.PEER)
                        .requestMatchers(
                                HttpMethod.GET, "/v1/views", "/v1/views/*", "/v1/views/*/rows", "/v1/views/*/changes")
                        .hasAnyAuthority(Tokens.PART, Tokens.READ, Tokens.ADMIN)
                        .requestMatchers(HttpMethod.POST, "/v1/sql")
                        .hasAnyAuthority(Tokens.PART, Tokens.READ, Tokens.ADMIN)
                        .requestMatchers(HttpMethod.GET)
                        .hasAnyAuthority(Tokens.READ, Tokens.ADMIN)
                        .requestMatchers(HttpMethod.HEAD)
                        .hasAnyAuthority(Tokens.READ, Tokens.ADMIN)
                        .requestMatchers(HttpMethod.POST, "/registry/subjects/*", "/registry/compatibility/**")
                        .hasAnyAuthority(Tokens.READ, Tokens.ADMIN)
                        .anyRequest()
                        .hasAuthority(Tokens.ADMIN))
                .oauth2ResourceServer(server -> server.bearerTokenResolver(Tokens::of)
                        .authenticationManagerResolver(
                                request -> Tokens.inAddress(request) == null ? tokens : tokens::authenticatePart)
                        .authenticationEntryPoint(AccessConfiguration::challenge))
                .exceptionHandling(failures -> failures.authenticationEntryPoint(AccessConfiguration::challenge)
                        .accessDeniedHandler((request, response, denied) -> Refusal.send(
                                response,
                                HttpStatus.FORBIDDEN,
                                SqlState.INSUFFICIENT_PRIVILEGE,
                                "the token's role may not do this")))
                .build();
    }

    private static void challenge(
            HttpServletRequest request, HttpServletResponse response, AuthenticationException cause)
            throws IOException {
        response.addHeader("WWW-Authenticate", "Bearer realm=\"Riffle\"");
        response.addHeader("WWW-Authenticate", "Basic realm=\"Riffle: any name, and a token as the password\"");
        Refusal.send(
                response,
                HttpStatus.UNAUTHORIZED,
                SqlState.INVALID_AUTHORIZATION_SPECIFICATION,
                Tokens.of(request) == null
                        ? "this server needs a bearer token"
                        : Tokens.inAddress(request) == null
                                ? "the token is not valid"
                                : "the token is not valid, or is not one for a part, as that in an address must be");
    }

    @Bean
    Permissions permissions(AuthProperties auth, Environment environment) {
        boolean open = !auth.isOn(environment);
        return new Permissions() {
            @Override
            public boolean mayChange() {
                return grant().access().mayChange();
            }

            @Override
            public Grant grant() {
                Authentication caller = SecurityContextHolder.getContext().getAuthentication();
                Grant grant = open
                        ? Grant.ALL
                        : (Grant) requireNonNull(requireNonNull(caller).getPrincipal());
                return grant.access().mayChange() && OriginGuard.isFromOtherOrigin()
                        ? new Grant(Access.READ, grant.expiresAt())
                        : grant;
            }
        };
    }

    /** Timing each filter would cost a request more than a look-up does. */
    @Bean
    SecurityObservationSettings observations() {
        return SecurityObservationSettings.noObservations();
    }

    /** Names in paths are users' text. The rules above and the routes match the same decoded segments. */
    @Bean
    HttpFirewall firewall() {
        StrictHttpFirewall firewall = new StrictHttpFirewall();
        firewall.setAllowUrlEncodedPercent(true);
        firewall.setAllowUrlEncodedPeriod(true);
        firewall.setAllowUrlEncodedSlash(true);
        firewall.setAllowSemicolon(true);
        firewall.setAllowBackSlash(true);
        firewall.setAllowUrlEncodedDoubleSlash(true);
        firewall.setAllowUrlEncodedLineFeed(true);
        firewall.setAllowUrlEncodedCarriageReturn(true);
        return firewall;
    }

    /** Tomcat would refuse an escaped slash or backslash in a name, or in a subject that Protobuf names after a path. */
    @Bean
    TomcatConnectorCustomizer slashesInNames() {
        return connector -> {
            connector.setEncodedSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
            connector.setEncodedReverseSolidusHandling(EncodedSolidusHandling.PASS_THROUGH.getValue());
        };
    }
}
