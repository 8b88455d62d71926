package io.riffle.app.server;

import io.riffle.app.access.AccessConfiguration;
import io.riffle.app.importer.ImportRoute;
import io.riffle.app.lake.IcebergProperties;
import io.riffle.app.lake.IcebergTargets;
import io.riffle.app.registry.RegistryConfiguration;
import io.riffle.core.time.Deadline;
import io.riffle.kafka.KafkaCluster;
import io.riffle.starter.rest.Problems;
import java.time.Duration;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The Spring Boot application. All but this comes from auto-configuration. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableConfigurationProperties(IcebergProperties.class)
@Import({
    Server.AllProblems.class,
    IcebergTargets.class,
    AccessConfiguration.class,
    RegistryConfiguration.class,
    ImportRoute.class,
    ApiDocs.class,
    SocketOutlets.class,
    HangUps.class
})
class Server {
    private static final Duration KAFKA_WAIT = Duration.ofSeconds(20);

    /** A server has nothing to do without Kafka, so it waits a while for it and else does not start. */
    @Bean
    static BeanPostProcessor needsKafka() {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof KafkaCluster cluster) {
                    Deadline deadline = cluster.time().after(KAFKA_WAIT);
                    while (cluster.absence().isPresent() && !deadline.hasPassed()) {
                        cluster.time().sleep(100);
                    }
                    cluster.absence().ifPresent(cause -> {
                        cluster.close();
                        throw cause;
                    });
                }
                return bean;
            }
        };
    }

    /** Here every route is Riffle's, so an unknown path or method gets a coded problem too. */
    @RestControllerAdvice
    static class AllProblems extends Problems {}
}
