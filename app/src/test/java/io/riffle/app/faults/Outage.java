package io.riffle.app.faults;

import io.riffle.app.harness.Client;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Finds the longest time for which one of some instances gives no rows. */
final class Outage {
    private final List<CompletableFuture<Long>> longest;
    private volatile boolean isOver;

    Outage(List<Client> clients) {
        longest = clients.stream()
                .map(client -> CompletableFuture.supplyAsync(() -> watch(client), work -> new Thread(work).start()))
                .toList();
    }

    private long watch(Client client) {
        long most = 0;
        for (long answeredAt = System.nanoTime(); !isOver; LockSupport.parkNanos(50_000_000)) {
            boolean answers = client.tryGet("/v1/views/leaders/rows").status() == 200;
            most = Math.max(most, System.nanoTime() - answeredAt);
            answeredAt = answers ? System.nanoTime() : answeredAt;
        }
        return most;
    }

    /** In seconds. */
    double end() {
        isOver = true;
        return longest.stream().mapToLong(CompletableFuture::join).max().orElse(0) / 1e9;
    }
}
