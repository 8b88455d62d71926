package io.riffle.starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.riffle.kafka.KafkaVersion;
import io.riffle.starter.api.Riffle;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** What decides whether Riffle runs in an application at all. {@code bench/versions} runs it on the older libraries themselves. */
class HostTest {
    @EnableAutoConfiguration
    static class Shop {}

    @Test
    void whenItIsNotEnabledItHasNoBeanAndTouchesNothing(@TempDir Path directory) throws Exception {
        try (Host host = Host.start(
                Shop.class,
                "127.0.0.1:" + Broker.freePort(),
                directory,
                "riffle.enabled=false",
                "riffle.schema-registry.url=http://127.0.0.1:" + Broker.freePort())) {
            assertThat(host.context().getBeanNamesForType(Riffle.class)).isEmpty();
            assertThat(host.context().getBeanDefinitionNames()).noneMatch(name -> name.startsWith("riffle"));
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void librariesThatItCannotRunOnAreRefusedByName() {
        KafkaVersion oldest = new KafkaVersion(4, 1);
        KafkaVersion older = new KafkaVersion(4, 0);
        Usable.check("4.0.0", oldest, oldest);

        assertThatIllegalStateException()
                .isThrownBy(() -> Usable.check("3.5.7", oldest, oldest))
                .withMessageContainingAll("Spring Boot 4.0 or later", "3.5.7");
        assertThatIllegalStateException()
                .isThrownBy(() -> Usable.check("4.0.0", older, older))
                .withMessageContainingAll("4.1 or later", "4.0 and 4.0");
        assertThatIllegalStateException()
                .isThrownBy(() -> Usable.check("4.2.0", KafkaVersion.CLIENTS, oldest))
                .withMessageContaining("of one version");
    }
}
