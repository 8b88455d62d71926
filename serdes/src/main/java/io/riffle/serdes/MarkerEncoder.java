package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.avro.AvroMarkers;
import io.riffle.serdes.json.JsonMarkers;
import io.riffle.serdes.protobuf.ProtobufMarkers;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Marker;
import io.riffle.serdes.row.MessageWriter;
import java.util.List;
import java.util.Map;

/** Turns the markers of a sink's transactions into messages, in the formats of its events. */
public final class MarkerEncoder {
    private final MessageWriter keys;
    private final Marker.Writer values;

    /** Takes the options of the sink. Schemas are registered here. */
    public MarkerEncoder(String topic, Map<String, String> options, Registry registry) {
        this.keys =
                SinkEncoder.keys(topic, List.of(new Field("id", Type.of(Kind.TEXT))), List.of(0), options, registry);
        this.values = switch (SinkEncoder.format(options)) {
            case "avro" -> new AvroMarkers(topic + "-value", registry);
            case "protobuf" -> new ProtobufMarkers(topic + "-value", registry);
            default -> new JsonMarkers(SinkEncoder.dialect(options));
        };
    }

    public byte[] key(Marker marker) {
        return keys.row(Batch.inserts(List.of(Values.column(Kind.TEXT, List.of(marker.id()))), 1), 0);
    }

    public byte[] value(Marker marker) {
        return values.write(marker);
    }
}
