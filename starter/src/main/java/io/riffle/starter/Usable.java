package io.riffle.starter;

import io.riffle.kafka.KafkaVersion;
import java.util.Objects;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Whether Riffle is to run in this application. Libraries that it cannot run on are refused here, before a missing class hides the cause. So this
 * uses nothing that Spring Boot 3 lacks.
 */
final class Usable implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        boolean isEnabled = context.getEnvironment().getProperty("riffle.enabled", Boolean.class, true);
        if (isEnabled) {
            check(
                    Objects.requireNonNullElse(SpringBootVersion.getVersion(), ""),
                    KafkaVersion.CLIENTS,
                    KafkaVersion.STREAMS);
        }
        return isEnabled;
    }

    static void check(String boot, KafkaVersion clients, KafkaVersion streams) {
        if (boot.matches("[0-3]\\..*")) {
            throw new IllegalStateException("Riffle needs Spring Boot 4.0 or later, and this application has " + boot);
        }
        if (!clients.isAtLeast(4, 1) || !streams.equals(clients)) {
            throw new IllegalStateException(
                    "Riffle needs kafka-clients and kafka-streams of one version, 4.1 or later, and this application has %s and %s"
                            .formatted(clients, streams));
        }
    }
}
