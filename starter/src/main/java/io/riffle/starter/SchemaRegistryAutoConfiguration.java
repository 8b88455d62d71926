package io.riffle.starter;

import io.riffle.core.error.SqlState;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.RegistryClient;
import io.riffle.serdes.registry.RegistryConnection;
import javax.net.ssl.SSLContext;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;

/** Connects to the Schema Registry that {@code riffle.schema-registry.url} names. */
@AutoConfiguration(before = RiffleAutoConfiguration.class)
@EnableConfigurationProperties(SchemaRegistryProperties.class)
public class SchemaRegistryAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty("riffle.schema-registry.url")
    Registry riffleRegistry(SchemaRegistryProperties properties, ObjectProvider<SslBundles> bundles) {
        String credentials = properties.username() == null ? null : properties.username() + ":" + properties.password();
        SSLContext tls = properties.sslBundle() == null ? null : tls(bundles.getObject(), properties.sslBundle());
        return new RegistryClient(new RegistryConnection(properties.url(), credentials, tls, properties.timeout()));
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
