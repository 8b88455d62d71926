package io.riffle.app.faults;

import io.riffle.app.harness.Client;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads, subscribes to and writes at one instance for as long as it is open, and checks all that it sees. */
final class Customers implements AutoCloseable {
    /** What all customers of a run have done. */
    static final class Tally {
        final LongAdder reads = new LongAdder();
        final LongAdder jointReads = new LongAdder();
        final LongAdder refusals = new LongAdder();
        final LongAdder epochs = new LongAdder();
        final LongAdder increments = new LongAdder();
        final LongAdder doubtfulIncrements = new LongAdder();
        final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    }

    static final List<String> VIEWS = List.of("balances", "regions", "leaders");

    private final Client client;
    private final Tally tally;
    private final List<Thread> threads = new ArrayList<>();

    private volatile boolean open = true;

    Customers(Client client, Tally tally) {
        this.client = client;
        this.tally = tally;
        repeat(() -> VIEWS.forEach(this::read), 500);
        repeat(this::increment, 2000);
        repeat(this::readTogether, 200);
        VIEWS.forEach(view -> repeat(() -> subscribe(view), 500));
    }

    /** Also makes, reads and drops a view of its own, again and again. */
    Customers defining(String view) {
        repeat(() -> define(view), 3000);
        return this;
    }

    private void define(String view) {
        Client.Answer made = client.trySql("CREATE MATERIALIZED VIEW IF NOT EXISTS " + view
                + " AS SELECT coalesce(sum(balance), 0) AS total FROM regions");
        Client.Answer read = made.status() == 200 ? client.trySql("SELECT * FROM " + view) : made;
        if (read.status() == 200) {
            Check.equal(
                    "the total of a new view", read.body().at("/results/0/rows").toString(), "[[0]]");
        }
        for (Client.Answer answer : List.of(read, client.trySql("DROP MATERIALIZED VIEW IF EXISTS " + view))) {
            boolean isInDoubt = answer.body().path("code").asString("").equals("40003");
            Check.that(
                    answer.status() == 200 || answer.status() == 503 || isInDoubt,
                    "a definition may only be put off",
                    answer);
        }
    }

    private void repeat(Runnable action, long pauseMillis) {
        Thread thread = new Thread(() -> {
            while (open) {
                try {
                    action.run();
                } catch (UncheckedIOException e) {
                    tally.refusals.increment();
                } catch (RuntimeException | AssertionError e) {
                    tally.failures.add(e);
                    return;
                }
                LockSupport.parkNanos(pauseMillis * 1_000_000);
            }
        });
        thread.setDaemon(true);
        thread.start();
        threads.add(thread);
    }

    /** In pages, so that the epoch has to be held across requests and instances. */
    private void read(String view) {
        List<List<Long>> rows = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            Client.Answer answer = client.tryGet("/v1/views/" + view + "/rows?_limit=128" + cursor);
            if (answer.status() == 503 || (answer.status() == 410 && !cursor.isEmpty())) {
                Check.that(
                        answer.status() == 410
                                || answer.headers().firstValue("Retry-After").isPresent(),
                        "503 must say when to retry",
                        answer);
                tally.refusals.increment();
                return;
            }
            answer.ok().get("rows").forEach(row -> rows.add(Check.row(row)));
            cursor = answer.body().get("next").isNull()
                    ? null
                    : "&_cursor=" + answer.body().get("next").asString();
        }
        Check.state(view, rows);
        tally.reads.increment();
    }

    /** Three views and a table's topic hold the same money in other shapes, so one SELECT must find them to agree. */
    private void readTogether() {
        Client.Answer answer = client.trySql("""
                SELECT 'regions', region FROM (
                  SELECT region, balance FROM balances JOIN accounts ON id = account
                  UNION ALL SELECT region, -balance FROM regions) parts GROUP BY region HAVING sum(balance) <> 0
                UNION ALL SELECT 'leaders', account FROM (
                  SELECT account, balance FROM leaders EXCEPT SELECT * FROM balances) strays""");
        if (answer.status() == 503) {
            tally.refusals.increment();
            return;
        }
        Check.equal(
                "the rows in which views are apart",
                answer.ok().at("/results/0/rows").toString(),
                "[]");
        tally.jointReads.increment();
    }

    private void subscribe(String view) {
        Map<List<Long>, Long> copies = new HashMap<>();
        long last = 0;
        try (Stream<JsonNode> events = client.subscribe(view)) {
            for (Iterator<JsonNode> each = events.iterator(); open && each.hasNext(); ) {
                JsonNode event = each.next();
                if (event.has("code")) {
                    Check.that(
                            Set.of("57P03", "72000").contains(event.get("code").asString()),
                            "a subscription may only be cut off",
                            event);
                    return;
                }
                long epoch = event.get("epoch").asLong();
                Check.that(epoch > last, "epochs of " + view + " must grow beyond " + last, epoch);
                event.get("changes").forEach(change -> Check.apply(copies, change));
                if (event.get("complete").asBoolean()) {
                    Check.state(view, copies);
                    last = epoch;
                    tally.epochs.increment();
                }
            }
        } catch (IllegalStateException e) {
            Check.that(e.getMessage().startsWith("HTTP 503"), "a subscription may only be put off", e);
        }
    }

    private void increment() {
        tally.doubtfulIncrements.increment();
        Client.Answer answer = client.trySql("UPDATE counter SET n = n + 1 WHERE id = 1");
        if (answer.status() == 200) {
            Check.equal(
                    "the rows updated", answer.body().at("/results/0/row_count").asLong(), 1L);
            tally.increments.increment();
        } else if (answer.body().path("code").asString("").equals("40003")) {
            return;
        } else {
            Check.that(answer.status() == 503, "an update may only be put off", answer);
        }
        tally.doubtfulIncrements.decrement();
    }

    /** Returns once no update is under way. */
    @Override
    public void close() throws InterruptedException {
        open = false;
        threads.get(1).join();
    }
}
