package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkLedger;
import io.riffle.kafka.Cluster;
import io.riffle.sql.bind.Change;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.topology.pool.PoolHost;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Removes the topics, groups and local state of what the catalog says was dropped, or copied into a pool. What has an id
 * that the catalog does not know stays, since the catalog may be the one that is missing something.
 */
record Leftovers(Catalog catalog, Cluster cluster, Names names, PoolHost host, Pools pools, SinkLedger ledger) {
    /** Lets the catalog forget what was dropped. The pools delete its state by themselves. */
    void reap() {
        List<Entry> dropped = catalog.entries(Entry.Role.DROPPED);
        for (Entry entry : dropped) {
            if (entry.relation().isOwnTable() && !entry.sharesTopic()) {
                cluster.deleteTopic(requireNonNull(entry.relation().table()).topic());
            }
            if (entry.options().containsKey(SinkOptions.TOPIC)) {
                ledger.forget(entry.id());
            }
        }
        if (!dropped.isEmpty()) {
            catalog.change(() -> {
                Catalog.Change change = catalog.new Change();
                dropped.stream()
                        .filter(entry -> catalog.findById(entry.id()).isPresent())
                        .forEach(change::remove);
                change.commit();
            });
        }
    }

    void sweep() {
        for (String topic : new TreeSet<>(cluster.topics())) {
            leftOver(topic).ifPresent(owner -> {
                if (!owner.application().equals(topic)) {
                    cluster.deleteGroup(owner.application());
                }
                cluster.deleteTopic(topic);
            });
        }
        host.localState().stream()
                .filter(directory -> leftOver(directory).isPresent())
                .forEach(host::deleteLocalState);
    }

    private Optional<Names.Owner> leftOver(String name) {
        Contents contents = catalog.contents();
        return names.ownerOf(name)
                .filter(owner -> !pools.runs(owner.application()))
                .filter(owner -> contents.wasDroppedWithTopic(owner.id())
                        || (owner.isFirstReleases()
                                && contents.findById(owner.id())
                                        .filter(entry -> !entry.awaitsMove())
                                        .isPresent()));
    }
}
