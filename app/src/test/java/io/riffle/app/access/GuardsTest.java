package io.riffle.app.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

class GuardsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            127.0.0.1 |                                          |
            ::1       |                                          |
            0.0.0.0   |                                          | will not listen on 0.0.0.0 without authentication
            0.0.0.0   | riffle.auth.disabled=true                |
            0.0.0.0   | riffle.auth.read-tokens=0123456789abcdef |
            0.0.0.0   | riffle.auth.admin-tokens=short           | a token needs at least 16 characters
            0.0.0.0   | riffle.auth.parts[0].scope=mine | riffle.auth.parts[0] needs views
            127.0.0.1 | riffle.auth.allowed-origins=* | each of riffle.auth.allowed-origins must look like
            0.0.0.0   | riffle.auth.admin-tokens=                | will not listen
            0.0.0.0   | spring.security.oauth2.resourceserver.jwt.public-key-location=key.pem |
            """)
    void onlyLoopbackNeedsNoAuthentication(String address, String property, String refusal) {
        Map<String, Object> properties = new HashMap<>(Map.of("server.address", address));
        if (property != null) {
            properties.put(property.split("=")[0], property.split("=", -1)[1]);
        }
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("test", properties));

        assertThat(AuthProperties.prepare(environment).orElse("starts"))
                .startsWith(refusal == null ? "starts" : refusal);
    }
}
