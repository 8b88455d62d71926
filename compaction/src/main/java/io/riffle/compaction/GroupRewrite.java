package io.riffle.compaction;

import io.riffle.compaction.Progress.Step;
import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.parquet.DataWriter;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.sort.Cursor;
import io.riffle.compaction.sort.ExternalSort;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.compaction.table.NewFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;

/** Takes one group from its old files to a commit, or leaves nothing behind. */
final class GroupRewrite {
    private static final int REPORT_EVERY_ROWS = 8192;

    private final Table table;
    private final FileGroup group;
    private final CompactionOptions options;
    private final SpillSpace space;
    private final Meter meter;
    private final InputReader reader;

    GroupRewrite(Table table, FileGroup group, CompactionOptions options, SpillSpace space, Meter meter) {
        this.table = table;
        this.group = group;
        this.options = options;
        this.space = space;
        this.meter = meter;
        reader = new InputReader(table, options.maxRowBytes());
    }

    Outcome.Rewritten run() {
        if (group.tasks().stream().anyMatch(task -> task.file().keyMetadata() != null)) {
            throw new LakeException(Reason.UNSUPPORTED, "the files are encrypted");
        }
        List<Input> inputs = Input.of(table, group);
        EqualityDeletes.mark(table, inputs, options.memoryBytes());
        List<Input> runs = new ArrayList<>();
        List<Input> unsorted = new ArrayList<>();
        for (Input input : inputs) {
            if (input.liveRowCount() > 0) {
                (Input.claims(input.task(), reader.order()) ? runs : unsorted).add(input);
            }
        }
        try (Crew crew = new Crew(options.threads())) {
            try {
                return rewrite(inputs, runs, unsorted, crew);
            } catch (InputReader.OutOfOrder violation) {
                // A writer that is wrong once is often wrong again, so all claims are checked before starting over.
                List<Input> honest = new ArrayList<>();
                for (Input run : runs) {
                    Crew.checkInterrupt();
                    (!run.location().equals(violation.location()) && reader.isSorted(run) ? honest : unsorted).add(run);
                }
                return rewrite(inputs, honest, unsorted, crew);
            }
        }
    }

    private Outcome.Rewritten rewrite(List<Input> inputs, List<Input> runs, List<Input> unsorted, Crew crew) {
        long rowCount = liveRowCount(inputs);
        try (NewFiles files = new NewFiles(table);
                Moves moves = new Moves(space, group.rowCount(), options.memoryBytes())) {
            List<DataFile> outputs;
            long spilledBytes;
            try (ExternalSort sort = new ExternalSort(space, options.memoryBytes())) {
                meter.begin(Step.SORTING, liveRowCount(unsorted));
                Queue<Input> waiting = new ConcurrentLinkedQueue<>(unsorted);
                int feeders = Math.min(crew.size(), unsorted.size());
                crew.start(feeders, index -> feed(waiting, sort.feeder(feeders)))
                        .finish();
                runs.forEach(run -> sort.add(reader.asRun(run)));
                meter.begin(Step.MERGING, rowCount);
                outputs = write(sort, files, moves, crew);
                spilledBytes = sort.spilledBytes();
            }
            long written = outputs.stream().mapToLong(DataFile::recordCount).sum();
            if (written != rowCount) {
                throw new LakeException(Reason.INTERNAL, "wrote " + written + " rows instead of " + rowCount);
            }
            meter.begin(Step.COMMITTING, rowCount);
            new Swap(group, inputs, outputs, moves, files).commit();
            long bytes = outputs.stream().mapToLong(DataFile::fileSizeInBytes).sum();
            return new Outcome.Rewritten(group, outputs.size(), bytes, rowCount, runs.size(), spilledBytes);
        }
    }

    private void feed(Queue<Input> waiting, ExternalSort.Feeder feeder) {
        try {
            for (Input input = waiting.poll(); input != null; input = waiting.poll()) {
                long rows = 0;
                try (Cursor entries = reader.entries(input)) {
                    while (entries.next()) {
                        feeder.add(entries.key(), entries.keyEnd(), entries.value(), entries.valueEnd());
                        count(++rows);
                    }
                }
                meter.advance(rows % REPORT_EVERY_ROWS);
            }
            feeder.flush();
        } finally {
            // After a failure, this stops the other threads at the end of their files.
            waiting.clear();
        }
    }

    private List<DataFile> write(ExternalSort sort, NewFiles files, Moves moves, Crew crew) {
        try (Cursor entries = sort.sorted();
                DataWriter writer = new DataWriter(
                        files, reader.schema(), reader.order(), group.partition(), options.targetFileBytes(), crew)) {
            long rows = 0;
            while (entries.next()) {
                writer.add(entries.value(), entries.valueStart(), entries.valueEnd());
                moves.add(InputReader.origin(entries));
                count(++rows);
            }
            meter.advance(rows % REPORT_EVERY_ROWS);
            return writer.finish();
        }
    }

    private void count(long rows) {
        if (rows % REPORT_EVERY_ROWS == 0) {
            meter.advance(REPORT_EVERY_ROWS);
        }
    }

    private static long liveRowCount(List<Input> inputs) {
        return inputs.stream().mapToLong(Input::liveRowCount).sum();
    }
}
