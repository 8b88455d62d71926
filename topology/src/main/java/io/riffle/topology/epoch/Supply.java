package io.riffle.topology.epoch;

import io.riffle.core.plan.Imported;
import io.riffle.topology.operator.Imports;
import io.riffle.topology.time.Watermark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a bucket imports. It reads the arrangements of the buckets that have its slot, which lie in its own task, so nothing is
 * sent or copied, and it can go on in the very transaction in which they complete an epoch.
 *
 * <p>A definition that is replaced stops where it is, perhaps short of the epoch that a tick has named. The importer's epoch is then
 * <i>spoiled</i>: this bucket keeps what it had of that import, and steps, but nobody can read the outcome. The next tick names
 * the new definition.
 */
public final class Supply implements Imports {
    /** The other views in a bucket's task. */
    public interface Neighbours {
        /** Null while this instance does not know the view. */
        @Nullable
        ViewSpec spec(String view);

        /** Null while it is not open. */
        @Nullable
        Bucket bucket(String view, int index);
    }

    private final int slot;
    private final Progress progress;
    private final Neighbours neighbours;
    private @Nullable String awaited;

    Supply(int slot, Progress progress, Neighbours neighbours) {
        this.slot = slot;
        this.progress = progress;
        this.neighbours = neighbours;
    }

    /** The view for want of which it could not go on. */
    @Nullable
    String awaited() {
        return awaited;
    }

    /** Whether all buckets that a closed epoch reads are open. */
    boolean isAtHand() {
        awaited = null;
        return progress.closed.isEmpty() || (areOpen(progress.taken) && areOpen(progress.taking));
    }

    private boolean areOpen(List<Point> points) {
        for (Point point : points) {
            ViewSpec spec = neighbours.spec(point.view());
            if (point.epoch() > 0 && (spec == null || (hasSlot(spec) && bucketOf(point) == null))) {
                awaited = point.view();
                return false;
            }
        }
        return true;
    }

    private boolean hasSlot(ViewSpec spec) {
        return spec.plan().slots().contains(slot);
    }

    private @Nullable Bucket bucketOf(Point point) {
        return point.epoch() == 0 ? null : neighbour(point.view());
    }

    /** Another view's bucket in this slot, if it has one and that is open. */
    @Nullable
    Bucket neighbour(String view) {
        ViewSpec spec = neighbours.spec(view);
        return spec == null || !hasSlot(spec)
                ? null
                : neighbours.bucket(view, spec.plan().slots().indexOf(slot));
    }

    /** Fixes what an epoch sees, unless an import has yet to get there. */
    boolean take(List<Point> wanted) {
        if (!areOpen(progress.taken) || !areOpen(wanted)) {
            return false;
        }
        List<Point> points = new ArrayList<>(wanted);
        for (int from = 0; from < points.size(); from++) {
            Point point = points.get(from);
            Bucket exporter = bucketOf(point);
            if (exporter != null && !exporter.has(point.epoch())) {
                if (exporter.complete() < point.epoch() && exporter.spec().mode() != ViewSpec.Mode.RETIRED) {
                    awaited = point.view();
                    return false;
                }
                points.set(from, from < progress.taken.size() ? progress.taken.get(from) : new Point(point.view(), 0));
            }
        }
        progress.taking = points;
        progress.isSpoiled = !points.equals(wanted);
        return true;
    }

    @Override
    public Change of(int from) {
        return new Change(version(progress.taken, from), version(progress.taking, from));
    }

    /** The watermarks of what the closed epoch sees of some imports, as far as that lies in this slot. */
    SortedMap<String, Watermark> watermarks(List<Imported> imports) {
        SortedMap<String, Watermark> least = new TreeMap<>();
        for (int from = 0; from < imports.size(); from++) {
            Point point = progress.taking.get(from);
            Bucket exporter = bucketOf(point);
            if (exporter != null || point.epoch() == 0) {
                Map<String, Watermark> known = exporter == null ? Map.of() : exporter.watermarksAt(point.epoch());
                Watermark none = new Watermark(
                        Watermark.UNKNOWN,
                        "view \"%s\"".formatted(imports.get(from).relation()));
                imports.get(from)
                        .watermarks()
                        .forEach(table -> least.merge(table, known.getOrDefault(table, none), Watermark::least));
            }
        }
        return least;
    }

    private @Nullable Version version(List<Point> points, int from) {
        Bucket exporter = from < points.size() ? bucketOf(points.get(from)) : null;
        return exporter == null ? null : exporter.at(points.get(from).epoch());
    }
}
