package io.riffle.engine;

import io.riffle.engine.peer.PeerSecret;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names of Riffle's topics and groups. They hold ids, never users' names. */
record Names(String prefix) {
    static String newId() {
        return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
    }

    String catalogTopic() {
        return prefix + "-catalog";
    }

    String tableTopic(String id) {
        return prefix + "-table-" + id;
    }

    String applicationId(String id) {
        return prefix + "-view-" + id;
    }

    String sinkTopic(String id) {
        return prefix + "-sink-" + id;
    }

    /** The id in the name of a table's, a view's or a sink's topic, or of a view's directory. */
    Optional<String> ownerOf(String name) {
        Matcher found = Pattern.compile(
                        Pattern.quote(prefix) + "-(?:table|view|sink)-([0-9a-f]{16})(?:-exchange|-state-changelog)?")
                .matcher(name);
        return found.matches() ? Optional.of(found.group(1)) : Optional.empty();
    }

    /** Also says so of other deployments' topics, as far as their names show it. */
    boolean isInternal(String topic) {
        return topic.equals(catalogTopic())
                || topic.equals(prefix + "-schemas")
                || topic.endsWith(PeerSecret.TOPIC_SUFFIX)
                || topic.startsWith(tableTopic(""))
                || topic.startsWith(applicationId(""))
                || topic.startsWith(sinkTopic(""))
                || topic.matches(".*-(?:table|sink)-[0-9a-f]{16}|.*-view-[0-9a-f]{16}-(?:exchange|state-changelog)")
                || topic.startsWith("__");
    }
}
