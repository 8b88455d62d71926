package io.riffle.app.demo;

import io.riffle.app.server.ServerCommand;
import io.riffle.engine.Engine;
import io.riffle.kafka.KafkaCluster;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import picocli.CommandLine.Command;

/** {@code riffle demo}. */
@Command(name = "demo", description = "Runs the server with example tables and views, and a stream of made-up orders.")
public final class DemoCommand extends ServerCommand {
    @Override
    public void run() {
        ConfigurableApplicationContext server = start(context -> {
            Shop shop = new Shop(context.getBean(KafkaCluster.class));
            context.getBean(Engine.class).initialize(Shop.definitions());
            context.addApplicationListener(event -> {
                if (event instanceof ContextClosedEvent) {
                    shop.close();
                }
            });
            shop.open();
        });
        System.out.print("""

                %s
                Made-up orders are streaming in. Open the console at URL, or try:

                  ./riffle sql --url URL
                  curl URL/v1/views/revenue_by_region/rows
                  curl 'URL/v1/views/top_products/rows?category=books'
                  curl -N URL/v1/views/totals/changes
                  curl URL/v1/sql -H 'Content-Type: application/json' -d '{"sql": "SELECT * FROM totals"}'

                The API is described at URL/swagger-ui.html. Ctrl-C stops the demo.
                """.replace("URL", url(server)).formatted(describe(server)));
    }
}
