package io.riffle.serdes.json;

import static io.riffle.serdes.json.ConnectMessages.field;
import static io.riffle.serdes.json.ConnectMessages.plain;
import static io.riffle.serdes.json.ConnectMessages.struct;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.serdes.row.Dialect;
import io.riffle.serdes.row.Marker;
import java.util.stream.Stream;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Writes the markers of transactions as JSON, for Connect beside their schema. */
public record JsonMarkers(Dialect dialect) implements Marker.Writer {
    private static final ObjectNode COUNT =
            struct("Count", Stream.of(field("data_collection", "string"), field("event_count", "int64")));
    private static final ObjectNode SCHEMA = struct(
            "Marker",
            Stream.of(
                    field("status", "string"),
                    field("id", "string"),
                    field("event_count", "int64"),
                    field("data_collections", plain("array").set("items", COUNT)),
                    field("ts_ms", "int64")));

    @Override
    public byte[] write(Marker marker) {
        ObjectNode whole = JsonNodeFactory.instance.objectNode();
        ObjectNode value =
                dialect == Dialect.CONNECT ? whole.set("schema", SCHEMA).putObject("payload") : whole;
        value.put("status", marker.status()).put("id", marker.id());
        value.putNull("event_count").putNull("data_collections").put("ts_ms", System.currentTimeMillis());
        marker.events()
                .ifPresent(events -> value.put("event_count", events)
                        .putArray("data_collections")
                        .addObject()
                        .put("data_collection", marker.table())
                        .put("event_count", events));
        return whole.toString().getBytes(UTF_8);
    }
}
