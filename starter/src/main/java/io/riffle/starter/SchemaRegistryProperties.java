package io.riffle.starter;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code riffle.schema-registry.*} properties.
 *
 * @param url the Schema Registry's addresses, which are tried in turn
 * @param username for basic authentication, such as an API key
 * @param password for basic authentication
 * @param oauth for bearer tokens, in place of basic authentication
 * @param sslBundle the name of the {@code spring.ssl.bundle} with the certificates to trust and to present
 * @param timeout how long a view waits for an answer before it reports the registry as down
 */
@ConfigurationProperties("riffle.schema-registry")
public record SchemaRegistryProperties(
        @DefaultValue List<String> url,
        @Nullable String username,
        @DefaultValue("") String password,
        @Nullable OAuth oauth,
        @Nullable String sslBundle,
        @DefaultValue("4s") Duration timeout) {
    /**
     * OAuth's grant of client credentials.
     *
     * @param tokenUrl the provider's token endpoint
     * @param clientId whom the provider knows this application as
     * @param clientSecret goes with the id
     * @param scope what to ask for, if the provider needs that
     * @param logicalCluster Confluent Cloud's id of the registry, such as lsrc-abc123
     * @param identityPool Confluent Cloud's id of the identity pool
     */
    public record OAuth(
            @DefaultValue("") String tokenUrl,
            @DefaultValue("") String clientId,
            @DefaultValue("") String clientSecret,
            @Nullable String scope,
            @Nullable String logicalCluster,
            @Nullable String identityPool) {
        @Override
        public String toString() {
            return "OAuth[the secret is not shown]";
        }
    }

    @Override
    public String toString() {
        return "SchemaRegistryProperties[addresses and passwords are not shown]";
    }
}
