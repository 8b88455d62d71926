package io.riffle.bench.engine;

import io.riffle.kafka.WholeSendsCost;
import java.util.ArrayList;
import java.util.List;

/** What a sink saves by encoding Kafka's record batches itself. The first of four rounds warms up. */
final class SinkWrites {
    private static final int ROUNDS = 3;

    private SinkWrites() {}

    static void run(Rig rig) throws Exception {
        WholeSendsCost cost = new WholeSendsCost();
        List<Double> whole = new ArrayList<>();
        List<Double> single = new ArrayList<>();
        for (int round = 0; round <= ROUNDS; round++) {
            whole.add(cost.measure(rig.broker(), "whole-" + round, true));
            single.add(cost.measure(rig.broker(), "single-" + round, false));
        }
        Rig.report(
                "%.0f ns a message in whole batches, and %.0f one by one",
                Rig.median(whole.subList(1, whole.size())), Rig.median(single.subList(1, single.size())));
    }
}
