package io.riffle.app.demo;

import io.riffle.app.server.ServerCommand;
import io.riffle.engine.Engine;
import io.riffle.kafka.KafkaCluster;
import java.util.List;
import org.springframework.context.ConfigurableApplicationContext;
import picocli.CommandLine.Command;

/** {@code riffle rehearse}, from which {@code app/unpack} learns the classes that a server needs. */
@Command(name = "rehearse", hidden = true, description = "Runs the demo for a moment.")
public final class RehearseCommand extends ServerCommand {
    @Override
    public void run() {
        try (ConfigurableApplicationContext server = start(context -> {});
                Shop shop = new Shop(server.getBean(KafkaCluster.class))) {
            Engine engine = server.getBean(Engine.class);
            engine.initialize(Shop.definitions());
            shop.open();
            engine.execute("""
                    CREATE SINK board FROM top_products WITH (topic = 'board', key = 'product');
                    CREATE TABLE notes (id int PRIMARY KEY, note text);
                    INSERT INTO notes VALUES (1, 'one');
                    SELECT * FROM notes, totals;
                    SELECT * FROM top_products""", List.of());
        }
    }
}
