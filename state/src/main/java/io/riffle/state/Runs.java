package io.riffle.state;

import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Some runs that can be read. A reader may be run again, if they are merged under it, and so must have no effect. */
public interface Runs {
    <T> T read(Function<RunSet, T> reader);

    static Runs of(RunSet runs) {
        return new Runs() {
            @Override
            public <T> T read(Function<RunSet, T> reader) {
                return reader.apply(runs);
            }
        };
    }

    default Runs map(UnaryOperator<RunSet> change) {
        Runs before = this;
        return new Runs() {
            @Override
            public <T> T read(Function<RunSet, T> reader) {
                return before.read(runs -> reader.apply(change.apply(runs)));
            }
        };
    }
}
