package io.riffle.compaction.table;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.OutputFile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Files written for a commit. Closing removes them, unless a commit took them or may have. */
public final class NewFiles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NewFiles.class);

    private final Table table;
    private final List<String> locations = new ArrayList<>();
    private boolean kept;

    public NewFiles(Table table) {
        this.table = table;
    }

    /**
     * Says whether the commit went through, or was refused because the table had changed. The table must come from {@code
     * Catalogs.load}, which makes sure of a refusal.
     */
    public static boolean tryCommit(Runnable commit, List<NewFiles> files) {
        // Any other failure may have come after the catalog took the commit.
        files.forEach(each -> each.kept = true);
        try {
            commit.run();
            return true;
        } catch (ValidationException | CommitFailedException refused) {
            LOG.debug("The commit was refused", refused);
            files.forEach(each -> each.kept = false);
            return false;
        }
    }

    public Table table() {
        return table;
    }

    public OutputFile create(Partition partition, FileFormat format) {
        String name = format.addExtension(UUID.randomUUID().toString());
        String location = partition.spec().isUnpartitioned()
                ? table.locationProvider().newDataLocation(name)
                : table.locationProvider().newDataLocation(partition.spec(), partition.values(), name);
        locations.add(location);
        return table.io().newOutputFile(location);
    }

    @Override
    public void close() {
        if (kept) {
            return;
        }
        // An interrupt is a reason to be here, and would make an object store's client refuse to work.
        boolean interrupted = Thread.interrupted();
        for (String location : locations) {
            try {
                table.io().deleteFile(location);
            } catch (RuntimeException failure) {
                LOG.warn("Cannot remove the unused file {}: {}", location, failure.toString());
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
