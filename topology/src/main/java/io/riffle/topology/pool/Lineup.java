package io.riffle.topology.pool;

import io.riffle.core.time.Time;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.input.Extent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the views that a tick lists. A view can step to a cut only together with those below it that are not there yet, and a
 * query of several views needs them all on one. In each such <i>party</i> a member that is ready waits for those that are not, unless
 * they take over twice as long as it does itself. So they meet from the slowest to the fastest, and none is held up for long.
 * The party that has waited longest goes first.
 */
final class Lineup {
    /**
     * @param members with all that they import
     * @param last the view for whose sake they meet, unless a query wants it
     */
    record Party(
            Collection<Entrant> members,
            long sinceMillis,
            @Nullable Entrant last) {}

    private final Collection<Entrant> views;
    private final Extent ends;
    private final Pace pace;
    private final long now;
    private final long earliest;
    private final Set<Entrant> level;
    private final Set<Entrant> listed = new HashSet<>();
    private final Set<Entrant> held = new HashSet<>();
    private long shortestStep = Time.NEVER;
    private long dueAtMillis = Time.NEVER;
    private long alarmMillis = Time.NEVER;

    /**
     * @param views each after its imports
     * @param earliest when the next tick may be
     */
    Lineup(Collection<Entrant> views, Extent ends, long wallMillis, long now, long earliest, Pace pace) {
        this.views = views;
        this.ends = ends;
        this.pace = pace;
        this.now = now;
        this.earliest = earliest;
        this.level = Entrant.level(views, ends, wallMillis, Long.MAX_VALUE);
    }

    /** Takes the parties of queries, and returns the views to list, each after its imports. */
    List<Entrant> choose(Collection<Party> asked) {
        List<Party> parties = new ArrayList<>(asked);
        List<Entrant> wanting = new ArrayList<>();
        for (Entrant view : views) {
            if (view.runs() && !view.isIdle()) {
                shortestStep = view.listing.last > 0 && !view.listing.alone
                        ? Math.min(shortestStep, view.stepMillis(now))
                        : shortestStep;
            } else if (view.runs() && level.contains(view)) {
                alarmMillis = Math.min(alarmMillis, view.listing.alarmMillis());
            } else if (view.runs() && view.canStep(ends)) {
                wanting.add(view);
                parties.add(new Party(
                        view.family, view.imports.isEmpty() ? Long.MAX_VALUE : view.listing.listedAtMillis, view));
            }
        }
        parties.sort(Comparator.comparingLong(Party::sinceMillis));
        parties.forEach(this::consider);
        for (Entrant view : wanting) {
            if (!held.contains(view)
                    && view.imports.stream().anyMatch(listed::contains)
                    && view.imports.stream().allMatch(this::comesLevel)) {
                listed.add(view);
            }
        }
        return views.stream().filter(listed::contains).toList();
    }

    private boolean comesLevel(Entrant view) {
        return level.contains(view) || (listed.contains(view) && !view.isFarBehind(ends, pace));
    }

    private void consider(Party party) {
        List<Entrant> needed =
                party.members().stream().filter(view -> !level.contains(view)).toList();
        if (needed.isEmpty() || needed.stream().anyMatch(view -> view != party.last() && !canMeet(view))) {
            return;
        }
        long longestStep = needed.stream()
                .filter(view -> !view.isIdle())
                .mapToLong(view -> view.stepMillis(now))
                .max()
                .orElse(-1);
        if (longestStep >= 0) {
            needed.stream()
                    .filter(view ->
                            view.isIdle() && !listed.contains(view) && longestStep <= 2 * view.listing.tookMillis)
                    .forEach(view -> {
                        held.add(view);
                        dueAtMillis = Math.min(dueAtMillis, now + pace.tickMillis());
                    });
        } else if (Collections.disjoint(needed, held)) {
            long until = party.last() == null ? earliest : patientUntil(party.last());
            if (until > now) {
                dueAtMillis = Math.min(dueAtMillis, until);
            } else {
                listed.addAll(needed);
            }
        }
    }

    private boolean canMeet(Entrant view) {
        return view.runs()
                && view.canStep(ends)
                && !(view.isIdle() ? view.isFarBehind(ends, pace) : view.listing.alone);
    }

    /** Views that step together share their decoding and commits. So one waits for others of its speed, though no longer than it takes. */
    private long patientUntil(Entrant view) {
        Listing listing = view.listing;
        return shortestStep <= 2 * listing.tookMillis && !listing.alone
                ? Math.max(earliest, listing.idleAtMillis + listing.tookMillis)
                : earliest;
    }

    /** When to choose again even if nothing is heard. */
    long dueAtMillis() {
        return dueAtMillis;
    }

    /** By the wall clock: when a row of a view that rests comes due. */
    long alarmMillis() {
        return alarmMillis;
    }
}
