package io.riffle.topology.operator;

import io.riffle.core.batch.RowOrder;
import io.riffle.state.Arrangement;
import io.riffle.state.RunSet;
import io.riffle.state.Runs;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** A collection around the epoch that is being stepped. */
interface History {
    Optional<Part> before(long epoch);

    Optional<Part> now(long epoch);

    /** With what is {@link #lost}, the difference between the two. */
    Optional<Part> gained(long epoch);

    /** All that it held, negated, where a new definition has taken over that lays its rows out differently. */
    default Optional<Part> lost(long epoch) {
        return Optional.empty();
    }

    /** That of an operator's own arrangement. */
    static History of(Arrangement arrangement, RowOrder order) {
        return new History() {
            @Override
            public Optional<Part> before(long epoch) {
                return now(epoch - 1);
            }

            @Override
            public Optional<Part> now(long epoch) {
                return part(arrangement.runs().upTo(epoch));
            }

            @Override
            public Optional<Part> gained(long epoch) {
                return part(arrangement.runs().at(epoch));
            }

            private Optional<Part> part(RunSet runs) {
                return Optional.of(new Part(Runs.of(runs), order, UnaryOperator.identity()));
            }
        };
    }
}
