package io.riffle.app.registry;

import io.riffle.kafka.Cluster;
import io.riffle.starter.RiffleProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Gives the server a registry of its own, unless one is named. */
@Configuration(proxyBeanMethods = false)
@Conditional(RegistryConfiguration.NoneNamed.class)
@Import(RegistryRoutes.class)
public class RegistryConfiguration {
    static final class NoneNamed implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !context.getEnvironment().containsProperty("riffle.schema-registry.url");
        }
    }

    @Bean
    EmbeddedRegistry embeddedRegistry(Cluster cluster, RiffleProperties properties) {
        return new EmbeddedRegistry(new SchemaLog(cluster, properties.prefix() + "-schemas"));
    }
}
