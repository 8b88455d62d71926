package io.riffle.topology.read;

import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.kafka.Partition;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Input;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The latest {@link Cut} of a pool that this instance has heard of, and reads of several views on one. */
public final class Cuts {
    /** A reader holds all epochs of its views while it waits, so it lets go of them this often. */
    private static final Duration ROUND = Duration.ofMillis(400);

    /** Leases of some views that are all on one cut. */
    public record Leases(Cut cut, List<Lease> leases) {}

    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final Set<Consumer<Cut>> readers = new LinkedHashSet<>();
    private volatile Cut latest = Cut.NONE;

    public Cut latest() {
        return latest;
    }

    public void listen(Runnable listener) {
        listeners.add(listener);
    }

    public synchronized void hear(Cut cut) {
        if (cut.sequence() > latest.sequence()) {
            latest = cut;
            readers.forEach(reader -> reader.accept(cut));
            listeners.forEach(Runnable::run);
            notifyAll();
        }
    }

    /**
     * Leases views on one cut that holds all messages before some offsets.
     *
     * @param gather asks the clock to have the views step together
     */
    public Leases lease(List<ViewState> views, Map<Partition, Long> ends, Deadline deadline, Runnable gather) {
        while (true) {
            List<Lease> held = new ArrayList<>();
            try {
                views.forEach(view -> held.add(view.follow(deadline)));
                Cut cut = await(candidate -> fits(candidate, views, held, ends), deadline.within(ROUND));
                if (cut != null && views.stream().allMatch(view -> view.comesToShow(epochOf(view, cut), deadline))) {
                    return new Leases(
                            cut,
                            views.stream()
                                    .map(view -> view.leaseAgain(epochOf(view, cut)))
                                    .toList());
                }
            } finally {
                held.forEach(Lease::close);
            }
            List<ViewState> behind =
                    views.stream().filter(view -> !covers(latest, view, ends)).toList();
            (behind.isEmpty() ? views : behind).forEach(ViewState::checkMoves);
            if (deadline.hasPassed()) {
                throw SqlState.CANNOT_CONNECT_NOW.error(
                        "\"%s\" has not caught up with its input yet",
                        (behind.isEmpty() ? views : behind).get(0).spec().name());
            }
            gather.run();
        }
    }

    private static long epochOf(ViewState view, Cut cut) {
        return cut.levels().getOrDefault(view.spec().id(), 0L);
    }

    private static boolean fits(Cut cut, List<ViewState> views, List<Lease> held, Map<Partition, Long> ends) {
        return IntStream.range(0, views.size())
                .allMatch(place ->
                        epochOf(views.get(place), cut) >= held.get(place).epoch()
                                && covers(cut, views.get(place), ends));
    }

    private static boolean covers(Cut cut, ViewState view, Map<Partition, Long> ends) {
        ViewSpec spec = view.spec();
        Map<Partition, Long> offsets = cut.offsetsOf(spec);
        Set<String> topics = spec.allTopics().stream().map(Input::topic).collect(Collectors.toSet());
        return epochOf(view, cut) > spec.freshAfter()
                && ends.entrySet().stream()
                        .filter(end -> topics.contains(end.getKey().topic()))
                        .allMatch(end -> offsets.getOrDefault(end.getKey(), 0L) >= end.getValue());
    }

    /** Looks at every cut that comes, since the next may take its place before this thread wakes. */
    private synchronized @Nullable Cut await(Predicate<Cut> wanted, Deadline deadline) {
        List<Cut> found = new ArrayList<>();
        Consumer<Cut> reader = cut -> {
            if (found.isEmpty() && wanted.test(cut)) {
                found.add(cut);
            }
        };
        reader.accept(latest);
        readers.add(reader);
        try {
            while (found.isEmpty() && deadline.pause(this)) {
                // Each cut ends the pause.
            }
        } finally {
            readers.remove(reader);
        }
        return found.isEmpty() ? null : found.get(0);
    }
}
