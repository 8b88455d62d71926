package io.riffle.compaction.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.util.JsonUtil;

/**
 * Lets a table be committed to although its history lies in this clock's future. Iceberg refuses that, so one writer with
 * a wrong clock would stop all others, or itself, until the time had passed.
 *
 * <p>Such history is shown as having happened just now, and the next commit keeps it so. Travel in time loses nothing by
 * that: it takes the last entry that is early enough, and the commit's own entry hides those anyway.
 */
final class ClockTolerantOperations extends ForwardingOperations {
    /** Half of what Iceberg itself tolerates. */
    private static final long TOLERATED_MILLIS = 30_000;

    private static final String TIME = "timestamp-ms";

    private record Version(TableMetadata stored, TableMetadata shown) {}

    private Version latest;

    ClockTolerantOperations(TableOperations catalog) {
        super(catalog);
        TableMetadata stored = catalog.current();
        this.latest = new Version(stored, withoutFuture(stored));
    }

    @Override
    public TableMetadata current() {
        return version(catalog.current()).shown();
    }

    @Override
    public TableMetadata refresh() {
        return version(catalog.refresh()).shown();
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        Version now = version(catalog.current());
        // The catalog knows its metadata by identity, and refuses any other as stale.
        catalog.commit(base == now.shown() ? now.stored() : base, metadata);
    }

    private synchronized Version version(TableMetadata stored) {
        if (latest.stored() != stored) {
            latest = new Version(stored, withoutFuture(stored));
        }
        return latest;
    }

    private static TableMetadata withoutFuture(TableMetadata stored) {
        long now = System.currentTimeMillis();
        if (stored.lastUpdatedMillis() - now <= TOLERATED_MILLIS) {
            return stored;
        }
        ObjectNode json = JsonUtil.parse(TableMetadataParser.toJson(stored), ObjectNode.class::cast);
        json.put("last-updated-ms", now);
        for (JsonNode entry : json.path("snapshot-log")) {
            ((ObjectNode) entry).put(TIME, Math.min(now, entry.get(TIME).asLong()));
        }
        // Iceberg takes an entry with another time for one that has left this log, and deletes its file.
        json.withArray("metadata-log").removeIf(entry -> entry.get(TIME).asLong() > now);
        return TableMetadataParser.fromJson(stored.metadataFileLocation(), json);
    }
}
