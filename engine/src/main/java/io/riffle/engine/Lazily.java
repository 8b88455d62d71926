package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.state.Slice;
import java.util.List;
import java.util.Optional;
import java.util.Spliterators;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Sequences whose elements are made as they are asked for. */
final class Lazily {
    private Lazily() {}

    /** What each slice of a pass over some runs gives. */
    static <T> Iterable<T> slices(Function<@Nullable Batch, Slice> read, Function<Batch, List<T>> elements) {
        return () -> Stream.iterate(
                        Optional.of(read.apply(null)),
                        Optional::isPresent,
                        slice -> slice.map(Slice::resumeAfter).map(read))
                .map(slice -> slice.orElseThrow().rows())
                .filter(rows -> !rows.isEmpty())
                .map(elements)
                .flatMap(List::stream)
                .iterator();
    }

    /** A stream's own {@code flatMap} would make all of one part at once. */
    static <T> Iterable<T> concat(List<Iterable<T>> parts) {
        return () -> parts.stream()
                .map(part ->
                        StreamSupport.stream(() -> Spliterators.spliteratorUnknownSize(part.iterator(), 0), 0, false))
                .reduce(Stream.empty(), Stream::concat)
                .iterator();
    }
}
