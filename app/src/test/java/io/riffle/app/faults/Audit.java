package io.riffle.app.faults;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import io.riffle.compaction.catalog.Catalogs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import tools.jackson.databind.JsonNode;

/** Compares the sinks of a fault run with what its input comes to. Each state that they went through must have existed. */
record Audit(Topics topics, Bank.Books books) {
    /** Returns how many epochs the diff topic has. */
    int diffs() {
        Map<Long, List<JsonNode>> changes = new TreeMap<>();
        Map<Long, Set<Integer>> ended = new HashMap<>();
        Map<Integer, Long> endOf = new HashMap<>();
        topics.read("diffs", record -> {
            JsonNode message = Client.JSON.readTree(record.value());
            long epoch = message.get("epoch").asLong();
            Check.that(
                    epoch > endOf.getOrDefault(record.partition(), 0L),
                    "nothing of an epoch may follow its end",
                    message);
            List<JsonNode> ofEpoch = changes.computeIfAbsent(epoch, unused -> new ArrayList<>());
            if (message.has("row")) {
                ofEpoch.add(message);
            } else {
                endOf.put(record.partition(), epoch);
                ended.computeIfAbsent(epoch, unused -> new HashSet<>()).add(record.partition());
            }
        });
        Map<List<Long>, Long> copies = new HashMap<>();
        changes.forEach((epoch, messages) -> {
            Check.equal("the partitions that end epoch " + epoch, ended.getOrDefault(epoch, Set.of()), endOf.keySet());
            messages.forEach(message -> Check.apply(copies, message));
            Check.state("diffs at " + epoch, copies);
        });
        Check.equal("the diff topic", copies.keySet(), books.balances());
        return changes.size();
    }

    void upserts() {
        Map<String, List<Long>> rows = new HashMap<>();
        topics.read("board", message -> {
            List<Long> row = message.value() == null ? null : Check.row(Client.JSON.readTree(message.value()));
            List<Long> before = row == null ? rows.remove(message.key()) : rows.put(message.key(), row);
            Check.that(!Objects.equals(before, row), "each upsert must change its key", message);
        });
        Check.equal("the upsert topic", Set.copyOf(rows.values()), books.leaders());
    }

    void appends() {
        List<Long> ids = new ArrayList<>();
        topics.read(
                "alerts",
                message ->
                        ids.add(Client.JSON.readTree(message.value()).get("id").asLong()));
        ids.sort(null);
        Check.that(
                ids.equals(books.large()),
                "the append topic must have each of " + books.large().size() + " ids once",
                ids.size());
    }

    /** Returns how many snapshots the table has. */
    int lake(Path directory) throws IOException {
        Catalog catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of(), directory);
        try {
            Table table = catalog.loadTable(Catalogs.tableName("bank.balances"));
            int snapshots = 0;
            for (Snapshot snapshot : table.snapshots()) {
                Check.state("snapshot " + snapshot.sequenceNumber(), rows(table, snapshot));
                snapshots++;
            }
            Check.equal("the Iceberg table", Set.copyOf(rows(table, table.currentSnapshot())), books.balances());
            return snapshots;
        } finally {
            Catalogs.close(catalog);
        }
    }

    private static List<List<Long>> rows(Table table, Snapshot snapshot) throws IOException {
        List<List<Long>> rows = new ArrayList<>();
        try (CloseableIterable<Record> records =
                IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId()).build()) {
            records.forEach(
                    row -> rows.add(List.of(((Number) row.get(0)).longValue(), ((Number) row.get(1)).longValue())));
        }
        return rows;
    }
}
