package io.riffle.topology.read;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.state.RunSet;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What turns a view at one epoch into the view at a later one. The earlier may be of the definition that the later has
 * replaced.
 *
 * @param before null to start from nothing
 * @param fields the columns of the diffs. A definition that lacks one has nulls in it
 */
public record Changes(@Nullable Lease before, Lease now, Lease.Part part, List<Field> fields) {

    /** Those of its rows, in the columns that the later epoch has. */
    public Changes(@Nullable Lease before, Lease now) {
        this(before, now, Lease.Part.ROWS, now.view().fields());
    }

    /** Whether the earlier epoch has other columns. */
    public boolean changesColumns() {
        return before != null && !before.view().fields().equals(fields);
    }

    private Batch shown(Batch rows, Node.View view) {
        if (part == Lease.Part.ERRORS) {
            return ErrorRows.widened(rows);
        }
        if (view.fields().equals(fields)) {
            return rows.project(view.shown());
        }
        List<String> names = namesOf(view);
        return rows.isEmpty()
                ? rows
                : rows.withColumns(fields.stream()
                        .map(field -> names.contains(field.name())
                                ? rows.column(view.shown().get(names.indexOf(field.name())))
                                : new Expr.Literal(null, field.type()).column().repeat(0, rows.size()))
                        .toList());
    }

    private static List<String> namesOf(Node.View view) {
        return view.fields().stream().map(Field::name).toList();
    }

    /** Diffs in an order that depends only on their values. They can be read more than once. */
    public interface Sorted extends AutoCloseable {
        void scan(Consumer<Batch> sink);

        @Override
        default void close() {}
    }

    public OptionalLong after() {
        return before == null ? OptionalLong.empty() : OptionalLong.of(before.epoch());
    }

    /** Whether the two epochs are of different definitions. */
    public boolean crossesViews() {
        return before != null && !before.isOfSameView(now);
    }

    /** How many diffs are stored for this. They may sum to fewer. */
    public long records() {
        if (before != null && before.isOfSameView(now)) {
            return now.read(part, runs -> runs.after(before.epoch()).records());
        }
        return now.read(part, RunSet::records) + (before == null ? 0 : before.read(part, RunSet::records));
    }

    /** The diffs. Equal rows may come apart, and cancel. */
    public void scan(Consumer<Batch> sink) {
        Consumer<Batch> shown = rows -> sink.accept(shown(rows, now.view()));
        if (before != null && before.isOfSameView(now)) {
            Lease.drain(
                    last -> now.read(part, runs -> runs.after(before.epoch()).scan(last, Sizes.DEFAULT.sliceRows())),
                    shown);
            return;
        }
        if (before != null) {
            before.scan(
                    part,
                    Batch.EMPTY,
                    rows -> sink.accept(shown(rows, before.view()).negate()));
        }
        now.scan(part, Batch.EMPTY, shown);
    }

    /** The same summed, and with rows together that agree on some of the shown columns. */
    public Sorted groupedBy(List<Integer> key, Scratch.Space space) {
        Node.View view = now.view();
        List<Integer> own = part == Lease.Part.ERRORS || view.fields().equals(fields)
                ? key
                : key.stream()
                        .map(column -> namesOf(view).indexOf(fields.get(column).name()))
                        .toList();
        if (part == Lease.Part.ROWS
                && !crossesViews()
                && view.shown().size() == view.stored().size()
                && isPrefix(view, own)) {
            return this::scan;
        }
        List<Integer> keyFirst = Stream.concat(
                        key.stream(),
                        IntStream.range(0, part == Lease.Part.ROWS ? fields.size() : ErrorRows.WIDTH)
                                .boxed())
                .distinct()
                .toList();
        List<Integer> back =
                IntStream.range(0, keyFirst.size()).mapToObj(keyFirst::indexOf).toList();
        Scratch scratch = new Scratch(space, 0);
        try {
            scan(rows -> scratch.add(rows.project(keyFirst)));
        } catch (RuntimeException e) {
            scratch.close();
            throw e;
        }
        return new Sorted() {
            @Override
            public void scan(Consumer<Batch> sink) {
                Lease.drain(
                        last -> scratch.runs().scan(last, space.sizes().sliceRows()),
                        rows -> sink.accept(rows.project(back)));
            }

            @Override
            public void close() {
                scratch.close();
            }
        };
    }

    /** Whether some of a view's shown columns are, in any order, those that it stores first. */
    public static boolean isPrefix(Node.View view, List<Integer> key) {
        return key.stream().allMatch(column -> view.shown().get(column) < key.size());
    }
}
