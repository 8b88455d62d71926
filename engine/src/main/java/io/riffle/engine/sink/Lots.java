package io.riffle.engine.sink;

import io.riffle.core.batch.Allowance;
import io.riffle.core.time.Time;
import io.riffle.state.Sizes;
import io.riffle.state.SliceLimit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Cuts the events of a commit into {@link Lot}s, which spare cores encode and compress side by side. They are sent in their order all the
 * same, since a commit that is taken up again knows only how many messages were written. A small commit has one lot, and needs no other thread.
 */
final class Lots implements SinkMessages.Events {
    /** One thread reads the changes and sends the lots, and could not keep more of them busy. */
    private static final int MOST_UNSENT = 6;

    private final Time time;
    private final Sizes sizes;
    private final LongFunction<Lot> maker;
    private final Consumer<Lot> sender;
    private final long writtenBefore;
    private final Deque<CompletableFuture<Lot>> unsent = new ArrayDeque<>();
    private Lot open;
    private long events;
    private long messages;

    /**
     * @param maker makes the lot that follows so many events
     * @param sender takes each lot but the last, once it is encoded
     * @param writtenBefore how many messages an earlier writer has committed, which are left out
     */
    Lots(Time time, Sizes sizes, LongFunction<Lot> maker, Consumer<Lot> sender, long writtenBefore) {
        this.time = time;
        this.sizes = sizes;
        this.maker = maker;
        this.sender = sender;
        this.writtenBefore = writtenBefore;
        this.open = maker.apply(0);
    }

    @Override
    public void add(SinkMessages.Writing writing, int row, long bytes) {
        open.add(writing, row, bytes);
        events++;
        if (open.events() >= sizes.sliceRows() || open.bytes() >= sizes.sliceBytes()) {
            start(open);
            open = maker.apply(events);
        }
    }

    private void start(Lot lot) {
        // What a lot must leave out is known only after those before it, and very large rows must not be in memory
        // together.
        if (messages < writtenBefore || lot.bytes() > 2 * sizes.sliceBytes()) {
            sender.accept(encodeHere(lot));
            return;
        }
        unsent.add(CompletableFuture.supplyAsync(
                () -> Allowance.during(SliceLimit.MOST_BYTES, () -> {
                    lot.encode(0);
                    lot.bundle().pack();
                    return lot;
                }),
                time::beside));
        while (!unsent.isEmpty()
                && (unsent.size() >= MOST_UNSENT || unsent.getFirst().isDone())) {
            sendFirst();
        }
    }

    /** Sends all lots but the last, and returns that one encoded. It may be empty. */
    Lot finish() {
        return encodeHere(open);
    }

    private Lot encodeHere(Lot lot) {
        while (!unsent.isEmpty()) {
            sendFirst();
        }
        lot.encode(Math.max(0, writtenBefore - messages));
        messages += lot.messages();
        return lot;
    }

    private void sendFirst() {
        Lot lot;
        try {
            lot = unsent.removeFirst().join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
        messages += lot.messages();
        sender.accept(lot);
    }

    long events() {
        return events;
    }

    /** How many the lots have that were handed over. */
    long messages() {
        return messages;
    }
}
