package io.riffle.engine.conformance;

import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Seeded choices. */
final class Dice {
    private final Random random;

    /** The seed is mixed, as the first draws from neighbouring seeds are alike. */
    Dice(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int odds) {
        return below(odds) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    /** At least one. */
    <T> List<T> upTo(int most, Supplier<T> each) {
        return Stream.generate(each).limit(1 + below(most)).toList();
    }
}
