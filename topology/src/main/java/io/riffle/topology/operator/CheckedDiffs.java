package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.Messages;
import io.riffle.state.Arrangement;
import io.riffle.state.Layout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Passes on the diffs of a {@code diff} topic, except that deleting a row that is not there is an error.
 *
 * <p>A row's messages form a <em>lane</em> in each partition, in which a delete can only take what came before it, and
 * one more lane of those that have no key and so no order. A delete that finds nothing in its lane takes a copy from
 * another if there is one. So the outcome depends on the messages alone, and not on which partition is read first.
 */
final class CheckedDiffs implements Resolve.Resolver {
    private static final long UNORDERED = -1;
    private static final int LANE_WIDTH = 5;

    /** The copies that a lane has inserted and deleted in vain, with the first message that did the latter. */
    private record Lane(long id, long spare, long missing, long partition, long offset) {
        Lane plus(long diff, long atPartition, long atOffset) {
            long net = spare + diff - (id == UNORDERED ? missing : 0);
            long stillMissing = Math.max(0, -net) + (id == UNORDERED ? 0 : missing);
            return stillMissing == 0
                    ? new Lane(id, net, 0, 0, 0)
                    : new Lane(
                            id,
                            Math.max(0, net),
                            stillMissing,
                            missing > 0 ? partition : atPartition,
                            missing > 0 ? offset : atOffset);
        }
    }

    private final Wiring wiring;
    private final Table table;
    private final int width;
    private final List<Integer> output;

    /** Each row, followed by one of its lanes. */
    private final Arrangement lanes;

    CheckedDiffs(Node.Source source, Wiring wiring) {
        this.wiring = wiring;
        this.table = source.table();
        this.width = table.fields().size();
        this.output = source.columns();
        this.lanes = wiring.arrange(table.name(), Layout.ascending(width), Wiring.Merging.ALWAYS);
    }

    @Override
    public void resolve(long epoch, Batch messages) {
        Batch rows = RowOrder.distinctKeys(messages, width);
        Batch stored = lanes.runs().lookup(rows);
        boolean[] sameRow = RowOrder.continuesKey(messages, width);
        long[] diffs = new long[rows.size()];
        NewLanes after = new NewLanes(stored.size() + messages.size());
        List<Batch> errors = new ArrayList<>();
        int message = 0;
        int kept = 0;
        for (int row = 0; row < diffs.length; row++) {
            Map<Long, Lane> ofRow = new TreeMap<>();
            for (; kept < stored.size() && RowOrder.ASCENDING.compare(stored, kept, rows, row) == 0; kept++) {
                Lane lane = new Lane(
                        at(stored, kept, 0),
                        at(stored, kept, 1),
                        at(stored, kept, 2),
                        at(stored, kept, 3),
                        at(stored, kept, 4));
                ofRow.put(lane.id(), lane);
            }
            diffs[row] -= settle(ofRow.values(), -1, errors);
            do {
                apply(messages, message++, ofRow);
            } while (message < sameRow.length && sameRow[message]);
            diffs[row] += settle(ofRow.values(), 1, errors);
            for (Lane lane : ofRow.values()) {
                after.add(row, lane);
            }
        }
        lanes.append(epoch, Batch.concat(List.of(stored.negate(), after.build(rows))));
        wiring.emitErrors(epoch, Batch.concat(errors));
        wiring.emit(
                epoch,
                Batch.of(rows.project(output).columns(), LongColumn.of(diffs).compact())
                        .withoutZeros());
    }

    /** A number that follows the table's columns. */
    private long at(Batch batch, int row, int place) {
        return ((LongColumn) batch.column(width + place)).get(row);
    }

    private void apply(Batch messages, int message, Map<Long, Lane> ofRow) {
        long partition = at(messages, message, 0);
        long id = at(messages, message, 3) == 0 ? UNORDERED : partition;
        Lane lane = ofRow.getOrDefault(id, new Lane(id, 0, 0, 0, 0))
                .plus(at(messages, message, 2), partition, at(messages, message, 1));
        if (lane.spare() == 0 && lane.missing() == 0) {
            ofRow.remove(id);
        } else {
            ofRow.put(id, lane);
        }
    }

    /** Returns how many copies a row has, and adds an error with the given sign for each that was deleted in vain. */
    private long settle(Collection<Lane> ofRow, int sign, List<Batch> errors) {
        long spare = 0;
        long missing = 0;
        long busiest = 0;
        for (Lane lane : ofRow) {
            spare += lane.spare();
            missing += lane.missing();
            busiest = Math.max(busiest, lane.spare() + lane.missing());
        }
        // Every pair of a delete and an insert has one half outside the busiest lane.
        long paired = Math.min(Math.min(spare, missing), spare + missing - busiest);
        if (missing > paired) {
            blame(ofRow, missing - paired, sign, errors);
        }
        return spare - paired;
    }

    private void blame(Collection<Lane> ofRow, long count, int sign, List<Batch> errors) {

        long left = count;
        for (Lane lane : ofRow.stream()
                .sorted(Comparator.comparingLong(each -> -each.spare() - each.missing()))
                .toList()) {
            long share = Math.min(left, lane.missing());
            if (share > 0) {
                errors.add(inVain(table, lane.partition(), lane.offset(), sign * share));
            }
            left -= share;
        }
    }

    /** So many errors of a message that deletes a row which is not there. */
    static Batch inVain(Table table, long partition, long offset, long count) {
        ErrorRows one = new ErrorRows();
        one.addMessage(
                SqlState.DATA_EXCEPTION.error(
                        "the message deletes a row that table \"%s\" does not have", table.stateName()),
                new ErrorRows.Message(table.topic(), (int) partition, offset, Messages.NO_TIMESTAMP, null));
        return Batch.of(one.build().columns(), LongColumn.of(count));
    }

    /** Lanes on their way into the arrangement. */
    private static final class NewLanes {
        private final int[] rowOfLane;
        private final long[][] numbers;
        private int size;

        NewLanes(int capacity) {
            rowOfLane = new int[capacity];
            numbers = new long[LANE_WIDTH][capacity];
        }

        void add(int row, Lane lane) {
            numbers[0][size] = lane.id();
            numbers[1][size] = lane.spare();
            numbers[2][size] = lane.missing();
            numbers[3][size] = lane.partition();
            numbers[4][size] = lane.offset();
            rowOfLane[size++] = row;
        }

        Batch build(Batch rows) {
            List<Column> columns = new ArrayList<>(rows.gather(rowOfLane, size).columns());
            for (long[] column : numbers) {
                columns.add(LongColumn.of(column, null, size).compact());
            }
            return Batch.inserts(columns, size);
        }
    }
}
