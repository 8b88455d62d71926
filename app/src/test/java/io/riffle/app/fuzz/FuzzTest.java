package io.riffle.app.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FuzzTest {
    private static final int MUTANTS = 1000;

    static Set<String> targets() {
        return Target.ALL.keySet();
    }

    @ParameterizedTest
    @MethodSource("targets")
    void holdsForItsSeedsAndTheirMutants(String name) {
        Target target = Target.ALL.get(name).get();
        List<byte[]> seeds = target.seeds();
        Random random = new Random(1);
        int taken = 0;
        for (int run = 0; run < seeds.size() + MUTANTS; run++) {
            byte[] seed = seeds.get(run % seeds.size());
            byte[] input = run < seeds.size() ? seed : mutant(seed, random);
            try {
                taken += target.check(input) ? 1 : 0;
            } catch (RuntimeException | Error e) {
                throw new AssertionError("for " + HexFormat.of().formatHex(input), e);
            }
        }

        assertThat(taken).as("inputs taken").isBetween(MUTANTS / 20, MUTANTS);
    }

    /** Replaces up to two bytes with up to two others. */
    private static byte[] mutant(byte[] seed, Random random) {
        int from = 1 + random.nextInt(seed.length);
        int to = Math.min(seed.length, from + random.nextInt(3));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(seed, 0, from);
        for (int left = random.nextBoolean() ? to - from : random.nextInt(3); left > 0; left--) {
            out.write(random.nextBoolean() ? random.nextInt(256) : seed[random.nextInt(seed.length)]);
        }
        out.write(seed, to, seed.length - to);
        return out.toByteArray();
    }
}
