package io.riffle.engine;

import io.riffle.core.time.Time;
import io.riffle.engine.catalog.PoolEntry;
import io.riffle.engine.peer.PeerSecret;
import io.riffle.topology.pool.PoolSpec;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The names of Riffle's topics and groups. Those that hold state have ids, never users' names. */
record Names(String prefix, Time time) {

    private static final String OF_APPLICATION = "(?:-exchange|-state-changelog)";
    private static final Pattern OWNED =
            Pattern.compile("((.*)-(table|view|sink|pool)-([0-9a-f]{16}))" + OF_APPLICATION + "?");

    /**
     * Whose a topic, a group or a directory is.
     *
     * @param isFirstReleases whether it is of a kind that only the first release made
     * @param application the name of the group and the directory that go with it
     */
    record Owner(String id, boolean isFirstReleases, String application) {}

    String newId() {
        return HexFormat.of().toHexDigits(time.randomLong());
    }

    String catalogTopic() {
        return prefix + "-catalog";
    }

    String setsTopic() {
        return prefix + "-topic-sets";
    }

    String ledgerTopic() {
        return prefix + "-sink-progress";
    }

    String tableTopic(String id) {
        return prefix + "-table-" + id;
    }

    /** The transactional id under which all own tables are written. */
    String tableWriter() {
        return prefix + "-tables";
    }

    PoolSpec spec(PoolEntry.Generation generation, int threads) {
        return new PoolSpec(
                prefix + "-pool-" + generation.id(), generation.tasks(), Math.min(threads, generation.tasks()));
    }

    /** The group whose offsets show how far a relation has read. People look it up, so it has the name and not the id. */
    String lagGroup(String relation) {
        return prefix + "-lag-" + relation;
    }

    /** Has the form of a pool's group, but no pool has it. */
    String unusedGroup() {
        return prefix + "-pool-" + "0".repeat(16);
    }

    /** The application that a view was in the first release. */
    String firstApplication(String id) {
        return prefix + "-view-" + id;
    }

    /** A sink's transactional id. In the first release it also named the topic of its progress. */
    String sinkWriter(String id) {
        return prefix + "-sink-" + id;
    }

    Optional<Owner> ownerOf(String name) {
        Matcher found = OWNED.matcher(name);
        return found.matches() && found.group(2).equals(prefix)
                ? Optional.of(new Owner(found.group(4), found.group(3).matches("view|sink"), found.group(1)))
                : Optional.empty();
    }

    /** Also says so of other deployments' topics, as far as their names show it. */
    boolean isInternal(String topic) {
        return List.of(catalogTopic(), ledgerTopic(), setsTopic(), prefix + "-schemas")
                        .contains(topic)
                || topic.endsWith(PeerSecret.TOPIC_SUFFIX)
                || Stream.of("table", "view", "sink", "pool")
                        .anyMatch(kind -> topic.startsWith(prefix + "-" + kind + "-"))
                || topic.matches(".*-(?:table|sink)-[0-9a-f]{16}|.*-(?:view|pool)-[0-9a-f]{16}" + OF_APPLICATION)
                || topic.startsWith("__");
    }
}
