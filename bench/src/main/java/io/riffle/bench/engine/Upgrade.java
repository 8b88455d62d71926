package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.utils.Utils;

/** Has the first release store a {@link Shop}, lets its input expire, and checks all of it on this jar. */
final class Upgrade {
    private static final String COPYING = "Copying the state of";

    private Upgrade() {}

    static void run(Rig rig) throws Exception {
        for (int kills = 0; kills < 3; kills++) {
            try (RiffleProcess server =
                            new RiffleProcess(rig.directory().resolve("upgrade-" + kills), List.of("-Xmx2g"), "serve");
                    Topics topics =
                            new Topics(server.jar(Optional.of(Rig.otherJars().get(0)))
                                    .start()
                                    .bootstrapServers())) {
                upgrade(server, topics, kills);
            }
        }
    }

    /** With one kill the first release dies at work, and with two the migration does too. */
    private static void upgrade(RiffleProcess server, Topics topics, int kills) throws Exception {
        Client client = server.client();
        Shop shop = new Shop(client, topics, server.dataDir());
        shop.open();
        shop.trade(100_000);
        shop.replaceView();
        shop.trade(1000);
        shop.check();
        shop.expire();
        String definitions = shop.definitions();
        if (kills == 0) {
            Rig.check(server.stop(), true);
        } else {
            shop.trade(60_000);
            Thread.sleep(500);
            server.kill();
        }
        server.jar(Optional.empty());
        if (kills == 2) {
            killWhileCopying(server);
        }

        long start = System.nanoTime();
        server.start();
        shop.awaitViews();
        double seconds = (System.nanoTime() - start) / 1e9;
        Rig.check(shop.definitions(), definitions);
        shop.check();
        shop.trade(1000);
        shop.check();
        Rig.check(awaitOnePool(topics), 2);

        server.kill();
        Utils.delete(server.dataDir().resolve("state").toFile());
        server.start();
        shop.awaitViews();
        shop.trade(1000);
        shop.check();
        Rig.report(
                "%s: all views answer %.1f s after the start, and all is whole, also without the local state",
                List.of("stopped", "killed", "killed, and killed again in the migration")
                        .get(kills),
                seconds);
    }

    private static void killWhileCopying(RiffleProcess server) throws Exception {
        server.launch();
        while (server.log().split(COPYING).length < 5) {
            Rig.check(server.handle().isAlive(), true);
            Thread.sleep(5);
        }
        server.kill();
    }

    /** Waits until only pools have exchange topics and changelogs, and says how many those are. */
    private static long awaitOnePool(Topics topics) throws Exception {
        long count = 0;
        for (int tries = 0; tries < 100 && count != 2; tries++) {
            Thread.sleep(1000);
            count = topics.names().stream()
                    .filter(topic -> topic.matches("_riffle-(view|pool)-.*|_riffle-sink-[0-9a-f]{16}"))
                    .count();
        }
        return count;
    }
}
