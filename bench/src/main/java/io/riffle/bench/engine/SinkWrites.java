package io.riffle.bench.engine;

import io.riffle.kafka.WholeSendsCost;

/** What a sink saves by encoding Kafka's record batches itself. The first of four rounds warms up. */
final class SinkWrites {
    private static final int ROUNDS = 3;

    private SinkWrites() {}

    static void run(Rig rig) throws Exception {
        WholeSendsCost cost = new WholeSendsCost();
        double[] whole = new double[ROUNDS];
        double[] single = new double[ROUNDS];
        for (int round = 0; round <= ROUNDS; round++) {
            whole[round % ROUNDS] = cost.measure(rig.broker(), "whole-" + round, true);
            single[round % ROUNDS] = cost.measure(rig.broker(), "single-" + round, false);
        }
        Rig.report("%.0f ns a message in whole batches, and %.0f one by one", Rig.median(whole), Rig.median(single));
    }
}
