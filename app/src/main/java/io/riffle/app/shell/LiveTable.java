package io.riffle.app.shell;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jline.terminal.Terminal;
import org.jline.utils.AttributedString;
import org.jline.utils.Display;

/** A view's rows, redrawn in place. It draws only between epochs, so it never shows half of a change. */
final class LiveTable {
    private static final Duration FRAME = Duration.ofMillis(100);
    /** The heading, its rule, the footer and the cursor's line. */
    private static final int OTHER_LINES = 4;

    private final Map<List<Value>, Long> copies =
            new TreeMap<>((left, right) -> Arrays.compare(left.toArray(Value[]::new), right.toArray(Value[]::new)));
    private final Subscription subscription;
    private final Terminal terminal;
    private final Display display;
    private long rowCount;

    LiveTable(Subscription subscription, Terminal terminal) {
        this.subscription = subscription;
        this.terminal = terminal;
        this.display = new Display(terminal, false);
    }

    /** Runs until it is interrupted or the subscription ends. */
    void follow() throws InterruptedException {
        Subscription.Event undrawn = null;
        Instant nextFrame = Instant.now();
        while (true) {
            Optional<Subscription.Event> event = subscription.poll(FRAME);
            if (event.isPresent()) {
                event.get().changes().forEach(this::apply);
                undrawn = event.get();
            }
            if (undrawn != null && undrawn.complete() && !Instant.now().isBefore(nextFrame)) {
                draw(undrawn);
                undrawn = null;
                nextFrame = Instant.now().plus(FRAME);
            }
        }
    }

    private void apply(Subscription.Change change) {
        copies.merge(subscription.row(change), change.diff(), (had, diff) -> had + diff == 0 ? null : had + diff);
        rowCount += change.diff();
    }

    private void draw(Subscription.Event event) {
        int room = Math.max(1, terminal.getRows() - OTHER_LINES);
        List<List<Value>> rows = new ArrayList<>();
        for (Map.Entry<List<Value>, Long> entry : copies.entrySet()) {
            if (rows.size() == room) {
                break;
            }
            LongStream.range(0, Math.min(entry.getValue(), room - rows.size()))
                    .forEach(copy -> rows.add(entry.getKey()));
        }
        List<String> table = AlignedTable.lines(subscription.columns(), rows);
        List<String> lines = new ArrayList<>(table.subList(0, Math.min(table.size(), room + 2)));
        lines.add("(" + (rows.size() < rowCount ? "the first of " : "") + AlignedTable.count(rowCount, "row")
                + " at epoch " + event.epoch()
                + (event.errorCount() > 0 ? ", " + AlignedTable.count(event.errorCount(), "error") : "")
                + "; Ctrl-C stops)");
        List<AttributedString> screen = new ArrayList<>();
        lines.forEach(line -> screen.add(new AttributedString(fit(line, terminal) + "\n")));
        screen.add(AttributedString.EMPTY);
        display.resize(terminal.getSize());
        display.update(screen, terminal.getSize().cursorPos(lines.size(), 0));
    }

    /** A line that wrapped could not be redrawn. A cut is marked, so that part of a number is not taken for all. */
    static AttributedString fit(String printable, Terminal terminal) {
        AttributedString line = new AttributedString(printable);
        int room = Math.max(4, terminal.getColumns() - 1);
        return line.columnLength() <= room ? line : new AttributedString(line.columnSubSequence(0, room - 3) + "...");
    }
}
