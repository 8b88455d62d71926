package io.riffle.app.harness;

import org.testcontainers.kafka.KafkaContainer;

/** A broker in Docker, which the profile {@code testcontainers} puts in the place of each embedded one. */
final class ContainerBroker implements AutoCloseable {
    private final KafkaContainer container;

    ContainerBroker(String image) {
        container = new KafkaContainer(image);
        container.start();
    }

    String bootstrapServers() {
        return container.getBootstrapServers();
    }

    @Override
    public void close() {
        container.stop();
    }
}
