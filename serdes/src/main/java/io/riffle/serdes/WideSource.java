package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A source with all the columns that several sources of one table use, so that a message is decoded once for them all. */
public record WideSource(Node.Source source) {
    /** Takes one or more sources of one table. */
    public static WideSource of(Collection<Node.Source> sources) {
        Table table = sources.iterator().next().table();
        Stream<Integer> used = sources.stream()
                .flatMap(each -> valuesOf(each).stream())
                .distinct()
                .sorted();
        Stream<Integer> key = table.isUpserted() ? table.key().stream() : Stream.empty();
        return new WideSource(new Node.Source(table, Stream.concat(key, used).toList()));
    }

    private static List<Integer> valuesOf(Node.Source source) {
        return source.table().isUpserted() ? new KeyedRows(source).values() : source.columns();
    }

    /**
     * What one of the sources would have decoded. Nothing if a message has an error, since a bad value is one only for the
     * sources that use its column.
     */
    public Optional<Decoder.Decoded> narrow(Decoder.Decoded wide, Node.Source narrow) {
        Batch rows = wide.rows();
        if (!wide.errors().isEmpty()) {
            return Optional.empty();
        }
        if (rows.isEmpty() || source.table().envelope() == Table.Envelope.DIFF) {
            return Optional.of(wide);
        }
        List<Integer> places =
                valuesOf(narrow).stream().map(valuesOf(source)::indexOf).toList();
        if (!source.table().isUpserted()) {
            return Optional.of(new Decoder.Decoded(rows.project(places), Batch.EMPTY));
        }
        KeyedRows layout = new KeyedRows(source);
        BytesColumn errors = layout.errors(rows);
        BytesColumn unavailable = layout.unavailable(rows);
        if (IntStream.range(0, rows.size()).anyMatch(row -> errors.length(row) + unavailable.length(row) > 0)) {
            return Optional.empty();
        }
        List<Integer> kept =
                new ArrayList<>(IntStream.range(0, layout.firstValue()).boxed().toList());
        places.forEach(place -> kept.add(layout.firstValue() + place));
        IntStream.range(
                        layout.firstValue() + layout.valueCount(),
                        rows.columns().size())
                .forEach(kept::add);
        return Optional.of(new Decoder.Decoded(rows.project(kept), Batch.EMPTY));
    }
}
