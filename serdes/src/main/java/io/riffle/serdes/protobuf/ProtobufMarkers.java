package io.riffle.serdes.protobuf;

import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Marker;

/** Writes the markers of transactions as Protobuf. */
public final class ProtobufMarkers implements Marker.Writer {
    private static final String SCHEMA = """
            syntax = "proto3";
            package io.riffle;

            message Marker {
              string status = 1;
              string id = 2;
              optional int64 event_count = 3;
              repeated Count data_collections = 4;
              int64 ts_ms = 5;

              message Count {
                string data_collection = 1;
                int64 event_count = 2;
              }
            }
            """;

    private final byte[] framing;

    /** Registers the schema. */
    public ProtobufMarkers(String subject, Registry registry) {
        this.framing = ProtobufMessages.register(subject, SCHEMA, registry);
    }

    @Override
    public byte[] write(Marker marker) {
        ProtoOutput out =
                new ProtoOutput().raw(framing).text(1, marker.status()).text(2, marker.id());
        marker.events()
                .ifPresent(events -> out.varint(3, events)
                        .message(4, new ProtoOutput().text(1, marker.table()).varint(2, events)));
        return out.varint(5, System.currentTimeMillis()).toBytes();
    }
}
