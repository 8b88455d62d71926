package io.riffle.bench.engine;

import io.riffle.app.faults.FaultRun;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** The long {@link FaultRun}: three instances and three brokers, and each kind of fault as often as the others, in a seeded order. */
final class Faults {
    private Faults() {}

    static void run(long seed, int count) throws Exception {
        List<FaultRun.Fault> faults = new ArrayList<>();
        String named = System.getProperty("faults", "");
        List<FaultRun.Fault> kinds = named.isEmpty()
                ? List.of(FaultRun.Fault.values())
                : Stream.of(named.split(",")).map(FaultRun.Fault::valueOf).toList();
        for (int each = 0; each < count; each++) {
            faults.add(kinds.get(each % kinds.size()));
        }
        Collections.shuffle(faults, new Random(seed));
        Path directory = Files.createTempDirectory("riffle-faults");
        Rig.report("Seed %d. The logs stay in %s if the run fails.", seed, directory);
        try (FaultRun run = new FaultRun(directory, seed, System.out::println)) {
            run.start(3, Integer.getInteger("brokers", 3));
            for (FaultRun.Fault fault : faults) {
                run.inflict(fault);
            }
            run.audit();
        }
        Utils.delete(directory.toFile());
    }
}
