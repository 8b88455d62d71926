package io.riffle.starter.engine;

import io.riffle.starter.catalog.Catalog;
import io.riffle.starter.catalog.Entry;
import io.riffle.topology.streams.Cluster;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.utils.Utils;

/**
 * Removes what belongs to no entry of the catalog: local state of views that were dropped while this instance was away,
 * and topics that an instance made again before it heard of their DROP. A table's topic is never among them.
 */
record Leftovers(Catalog catalog, Cluster cluster, Names names, Path stateDir) {
    void sweep() {
        // An entry is written before its topics are made, so the catalog must be read after them.
        Set<String> topics = cluster.topics();
        List<File> directories =
                List.of(Objects.requireNonNullElse(stateDir.toFile().listFiles(), new File[0]));
        catalog.catchUp();
        topics.stream().filter(this::isLeftOver).forEach(cluster::deleteTopic);
        directories.stream()
                .filter(directory -> isLeftOver(directory.getName()))
                .forEach(Leftovers::delete);
    }

    void removeProgress(Entry sink) {
        cluster.deleteTopic(names.sinkTopic(sink.id()));
    }

    private boolean isLeftOver(String name) {
        return names.ownerOf(name).filter(id -> catalog.findById(id).isEmpty()).isPresent();
    }

    static void delete(File directory) {
        try {
            Utils.delete(directory);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot remove " + directory, e);
        }
    }
}
