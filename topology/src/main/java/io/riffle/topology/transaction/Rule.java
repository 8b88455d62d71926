package io.riffle.topology.transaction;

import io.riffle.serdes.Messages;
import io.riffle.serdes.transaction.Mark;
import io.riffle.topology.input.Input;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;

/** Says, from the marks of a source's messages, up to which offsets its transactions are whole. */
sealed interface Rule permits DebeziumRule, DiffRule {
    /**
     * @param admitted for all lanes, where the last whole transaction ends, if that has changed and is known
     * @param awaited what keeps the next from being whole, if one has begun
     * @param patientUntilMillis when time alone may admit more, or {@link Time#NEVER}
     */
    record Finding(Optional<SortedMap<Input, Long>> admitted, Optional<Awaited> awaited, long patientUntilMillis) {}

    /**
     * @param id by which an operator can let it through
     * @param lack what is missing
     */
    record Awaited(String id, String lack) {}

    void add(Lane lane);

    void take(Lane lane, Messages messages, List<Mark> marks, long nowMillis);

    /** Takes the ids of the transactions that are to be let through as they are. */
    Finding judge(Set<String> released, long nowMillis);

    /** After {@link #judge}: the offset before which a lane has nothing that is about to be admitted. */
    long judged(Lane lane);

    /** Whether a lane is so far ahead that it should wait. */
    boolean isFull(Lane lane);

    /** Whether the lanes began too late to tell. */
    boolean needsMoreHistory();
}
