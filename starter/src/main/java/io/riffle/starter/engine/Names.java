package io.riffle.starter.engine;

import java.util.HexFormat;
import java.util.UUID;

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

    boolean isInternal(String topic) {
        return topic.equals(catalogTopic())
                || topic.equals(prefix + "-schemas")
                || topic.startsWith(tableTopic(""))
                || topic.startsWith(applicationId(""))
                || topic.startsWith("__");
    }
}
