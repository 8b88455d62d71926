package io.riffle.engine;

import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Removes what is left of entries that the catalog says were dropped: local state of views that were dropped while this
 * instance was away, and topics that an instance made again before it heard of their DROP. What has an id that the catalog
 * does not know stays, since the catalog may be the one that is missing something.
 */
record Leftovers(Catalog catalog, Cluster cluster, Names names, Path stateDir) {
    void sweep() {
        cluster.topics().stream().filter(this::isLeftOver).forEach(cluster::deleteTopic);
        Stream.of(Objects.requireNonNullElse(stateDir.toFile().listFiles(), new File[0]))
                .filter(directory -> isLeftOver(directory.getName()))
                .forEach(Leftovers::delete);
    }

    void removeProgress(Entry sink) {
        cluster.deleteTopic(names.sinkTopic(sink.id()));
    }

    private boolean isLeftOver(String name) {
        // While its entry is still there, the supervisor is taking it down in the right order.
        return names.ownerOf(name)
                .filter(id -> catalog.wasDropped(id) && catalog.findById(id).isEmpty())
                .isPresent();
    }

    static void delete(File directory) {
        try {
            Utils.delete(directory);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot remove " + directory, e);
        }
    }
}
