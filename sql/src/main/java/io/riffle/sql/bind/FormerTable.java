package io.riffle.sql.bind;

import io.riffle.core.plan.Table;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The definition that a table's new one takes the place of. What was found out for an option when that was written still holds while
 * the option stays: where {@code start = 'latest'} lay, say, or what the descriptor file held.
 *
 * @param unchanged says of an option whether it is written as it was, or is absent as it was
 */
record FormerTable(Table table, Predicate<String> unchanged) {

    /** Nothing unless both read the same topics. */
    Optional<FormerTable> onSameTopic() {
        return Optional.of(this).filter(any -> unchanged.test("topic") && unchanged.test("topic_pattern"));
    }

    Optional<Table> keeping(String option) {
        return Optional.of(table).filter(any -> unchanged.test(option));
    }
}
