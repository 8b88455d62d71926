package io.riffle.starter;

import io.riffle.starter.api.Riffle;
import java.nio.file.Path;
import java.util.List;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application that embeds the starter, and is running. */
record Host(ConfigurableApplicationContext context) implements AutoCloseable {
    record Row(long n) {}

    static Host start(Class<?> application, String bootstrapServers, Path dataDir, String... properties) {
        return new Host(new SpringApplicationBuilder(application)
                .properties(
                        "spring.kafka.bootstrap-servers=" + bootstrapServers,
                        "spring.main.web-application-type=none",
                        "spring.main.banner-mode=off",
                        "logging.level.root=off",
                        "riffle.data-dir=" + dataDir)
                .properties(properties)
                .run());
    }

    Riffle riffle() {
        return context.getBean(Riffle.class);
    }

    List<Long> numbers(String query) {
        return riffle().query(Row.class, query).stream().map(Row::n).toList();
    }

    @Override
    public void close() {
        context.close();
    }
}
