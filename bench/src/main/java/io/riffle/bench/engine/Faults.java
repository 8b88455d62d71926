package io.riffle.bench.engine;

import io.riffle.app.faults.FaultRun;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** The long {@link FaultRun}: three instances and three brokers, and each kind of fault as often as the others, in a seeded order. */
final class Faults {
    /** How many instances are struck at once: 2, or 1 for each fault by itself. */
    private static final int AT_ONCE = Integer.getInteger("at-once", 2);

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
            while (!faults.isEmpty()) {
                run.inflict(takeSome(faults));
            }
            run.audit();
        }
        Utils.delete(directory.toFile());
    }

    /** The next faults that can be done at once. Beside those to instances there may be one to a broker. */
    private static FaultRun.Fault[] takeSome(List<FaultRun.Fault> faults) {
        Set<FaultRun.Fault> some = new LinkedHashSet<>();
        int victims = 0;
        while (!faults.isEmpty()) {
            victims += faults.get(0) == FaultRun.Fault.BROKER ? 0 : 1;
            if (victims > AT_ONCE || (AT_ONCE == 1 && !some.isEmpty()) || !some.add(faults.get(0))) {
                break;
            }
            faults.remove(0);
        }
        return some.toArray(FaultRun.Fault[]::new);
    }
}
