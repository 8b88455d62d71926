package io.riffle.starter;

import io.riffle.core.error.SqlState;
import io.riffle.serdes.registry.Login;
import io.riffle.serdes.registry.OAuthLogin;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.RegistryClient;
import io.riffle.serdes.registry.RegistryConnection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;

/** Connects to the Schema Registry that {@code riffle.schema-registry.url} names. */
@AutoConfiguration(before = RiffleAutoConfiguration.class)
@Conditional(Usable.class)
@EnableConfigurationProperties(SchemaRegistryProperties.class)
public class SchemaRegistryAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty("riffle.schema-registry.url")
    Registry riffleRegistry(SchemaRegistryProperties properties, ObjectProvider<SslBundles> bundles) {
        SSLContext tls = properties.sslBundle() == null ? null : tls(bundles.getObject(), properties.sslBundle());
        return new RegistryClient(
                new RegistryConnection(properties.url(), login(properties), tls, properties.timeout()));
    }

    private static @Nullable Login login(SchemaRegistryProperties properties) {
        SchemaRegistryProperties.OAuth oauth = properties.oauth();
        if (oauth == null) {
            return properties.username() == null
                    ? null
                    : Login.basic(properties.username() + ":" + properties.password());
        }
        if (properties.username() != null
                || oauth.clientId().isEmpty()
                || oauth.clientSecret().isEmpty()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "riffle.schema-registry.oauth needs a token-url, a client-id and a client-secret, and takes the place of the username");
        }
        Map<String, String> headers = new HashMap<>();
        Optional.ofNullable(oauth.logicalCluster()).ifPresent(id -> headers.put("target-sr-cluster", id));
        Optional.ofNullable(oauth.identityPool()).ifPresent(id -> headers.put("Confluent-Identity-Pool-Id", id));
        return new OAuthLogin(oauth.tokenUrl(), oauth.clientId(), oauth.clientSecret(), oauth.scope(), headers);
    }

    private static SSLContext tls(SslBundles bundles, String name) {
        try {
            return bundles.getBundle(name).createSslContext();
        } catch (NoSuchSslBundleException e) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "riffle.schema-registry.ssl-bundle names \"%s\", which is no spring.ssl.bundle", name);
        }
    }
}
