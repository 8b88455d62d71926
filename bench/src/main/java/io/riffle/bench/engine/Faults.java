package io.riffle.bench.engine;

import io.riffle.app.faults.FaultRun;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.utils.Utils;

/** The long {@link FaultRun}: three instances, and each kind of fault as often as the others, in a seeded order. */
final class Faults {
    private Faults() {}

    static void run(long seed, int count) throws Exception {
        List<FaultRun.Fault> faults = new ArrayList<>();
        for (int each = 0; each < count; each++) {
            faults.add(FaultRun.Fault.values()[each % FaultRun.Fault.values().length]);
        }
        Collections.shuffle(faults, new Random(seed));
        Path directory = Files.createTempDirectory("riffle-faults");
        Rig.report("Seed %d. The logs stay in %s if the run fails.", seed, directory);
        try (FaultRun run = new FaultRun(directory, seed, System.out::println)) {
            run.start(3);
            for (FaultRun.Fault fault : faults) {
                run.inflict(fault);
            }
            run.audit();
        }
        Utils.delete(directory.toFile());
    }
}
