package io.riffle.serdes;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads all columns of a keyed table so that a bad value spoils only itself. A message that fails is read again with half of the
 * columns, and so on, until each value has been read or has an error of its own.
 */
final class SalvagingDecoder implements Decoder {
    private final Table table;
    private final KeyedRows layout;
    private final Function<Node.Source, Decoder> plain;
    private final Map<List<Integer>, Decoder> decoders = new HashMap<>();

    SalvagingDecoder(Node.Source source, Function<Node.Source, Decoder> plain) {
        this.table = source.table();
        this.layout = new KeyedRows(source);
        this.plain = plain;
    }

    private Node.Source sourceOf(int fromValue, int toValue) {
        return new Node.Source(
                table,
                Stream.concat(table.key().stream(), layout.values().subList(fromValue, toValue).stream())
                        .toList());
    }

    private Decoded decode(Node.Source source, Messages messages) {
        return decoders.computeIfAbsent(source.columns(), unused -> plain.apply(source))
                .decode(messages);
    }

    @Override
    public Decoded decode(Messages messages) {
        Decoded whole = decode(sourceOf(0, layout.valueCount()), messages);
        return whole.rows().isEmpty() || !Faults.areIn(layout.errors(whole.rows()))
                ? whole
                : new Decoded(new Salvage(messages, whole.rows()).rows(), whole.errors());
    }

    private final class Salvage {
        private final Messages messages;
        private final Batch rows;
        private final LongColumn offsets;
        private final Map<Long, Integer> messageAt = new HashMap<>();

        /** By its offset, the rows that a message gives. It has several if it holds several records. */
        private final Map<Long, List<Integer>> rowsAt = new HashMap<>();

        private final Map<Integer, SortedMap<Integer, byte[]>> faults = new HashMap<>();
        private final Map<Integer, BitSet> lacking = new HashMap<>();
        /** For each value, the columns that have been read of it, and where each row's lies in them all. */
        private final List<List<Column>> pieces = new ArrayList<>();

        private final int[][] places = new int[layout.valueCount()][];

        Salvage(Messages messages, Batch rows) {
            this.messages = messages;
            this.rows = rows;
            this.offsets = layout.stamps(rows).offsets();
            IntStream.range(0, messages.size()).forEach(message -> messageAt.put(messages.offset(message), message));
            Stamps stamps = layout.stamps(rows);
            IntStream.range(0, rows.size())
                    .filter(row -> stamps.effect(row) == Effect.PUT)
                    .forEach(row -> rowsAt.computeIfAbsent(offsets.get(row), unused -> new ArrayList<>())
                            .add(row));
            for (int value = 0; value < places.length; value++) {
                pieces.add(new ArrayList<>(List.of(rows.column(layout.firstValue() + value))));
                places[value] = IntStream.range(0, rows.size()).toArray();
            }
        }

        Batch rows() {
            List<Integer> failed = new ArrayList<>();
            for (int row = 0; row < rows.size(); row++) {
                if (layout.unavailable(rows).length(row) > 0) {
                    noteLacking(row, layout.unavailable(rows).get(row), 0);
                } else if (layout.errors(rows).length(row) > 0) {
                    failed.add(row);
                }
            }
            Map<Integer, byte[]> hopeless = read(failed, 0, 0);
            hopeless.forEach((row, error) -> blame(row, Faults.WHOLE_ROW, error));
            failed.removeIf(hopeless::containsKey);
            narrow(failed, 0, places.length);
            return assemble();
        }

        /** Takes rows that have a bad value among some, unless that is just one. */
        private void narrow(List<Integer> failed, int from, int to) {
            if (to - from == 1) {
                read(failed, from, to)
                        .forEach((row, error) -> blame(row, layout.values().get(from), error));
            } else if (to > from) {
                int middle = (from + to) / 2;
                for (int[] half : List.of(new int[] {from, middle}, new int[] {middle, to})) {
                    boolean isOne = half[1] - half[0] == 1;
                    narrow(
                            isOne
                                    ? failed
                                    : List.copyOf(read(failed, half[0], half[1]).keySet()),
                            half[0],
                            half[1]);
                }
            }
        }

        /** Reads some values of some rows again, and returns the errors of the rows for which that fails. */
        private Map<Integer, byte[]> read(List<Integer> wanted, int from, int to) {
            Map<Integer, byte[]> errors = new TreeMap<>();
            if (wanted.isEmpty()) {
                return errors;
            }
            Node.Source source = sourceOf(from, to);
            KeyedRows narrow = new KeyedRows(source);
            List<Long> again = wanted.stream().map(offsets::get).distinct().toList();
            Map<Integer, Integer> placeOfRow = new HashMap<>();
            again.forEach(offset ->
                    requireNonNull(rowsAt.get(offset)).forEach(row -> placeOfRow.put(row, placeOfRow.size())));
            Batch all = decode(
                            source,
                            messages.replacedBy(again.stream()
                                    .map(offset -> messages.plain(requireNonNull(messageAt.get(offset))))
                                    .toList()))
                    .rows();
            Stamps stamps = narrow.stamps(all);
            Batch puts = all.filter(row -> stamps.effect(row) == Effect.PUT);
            for (int row : wanted) {
                int place = requireNonNull(placeOfRow.get(row));
                if (narrow.unavailable(puts).length(place) > 0) {
                    noteLacking(row, narrow.unavailable(puts).get(place), from);
                } else if (narrow.errors(puts).length(place) > 0) {
                    errors.put(row, narrow.errors(puts).get(place));
                }
            }
            for (int value = from; value < to; value++) {
                int first = pieces.get(value).stream().mapToInt(Column::size).sum();
                pieces.get(value).add(puts.column(narrow.firstValue() + value - from));
                for (int row : wanted) {
                    places[value][row] = first + requireNonNull(placeOfRow.get(row));
                }
            }
            return errors;
        }

        private void noteLacking(int row, byte[] values, int firstValue) {
            BitSet.valueOf(values).stream().forEach(place -> {
                int column = layout.values().get(firstValue + place);
                lacking.computeIfAbsent(row, unused -> new BitSet()).set(firstValue + place);
                SqlException error = Unavailable.error(table.fields().get(column));
                blame(row, column, ErrorRows.pack(error, messages.placeOf(messages.indexOf(offsets.get(row)))));
            });
        }

        private void blame(int row, int column, byte[] error) {
            faults.computeIfAbsent(row, unused -> new TreeMap<>()).put(column, error);
        }

        private Batch assemble() {
            List<Column> columns = new ArrayList<>(rows.columns().subList(0, layout.firstValue()));
            for (int value = 0; value < places.length; value++) {
                columns.add(Column.concat(pieces.get(value)).gather(places[value], rows.size()));
            }
            BytesColumn.Builder packed = new BytesColumn.Builder(rows.size());
            BytesColumn.Builder unavailable = new BytesColumn.Builder(rows.size());
            for (int row = 0; row < rows.size(); row++) {
                packed.append(Faults.pack(faults.getOrDefault(row, Collections.emptySortedMap())));
                unavailable.append(lacking.getOrDefault(row, new BitSet(0)).toByteArray());
            }
            columns.add(packed.build());
            columns.add(unavailable.build());
            return rows.withColumns(columns);
        }
    }
}
