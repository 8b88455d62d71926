package io.riffle.engine.sink;

import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.MarkerEncoder;
import io.riffle.serdes.SinkEncoder;
import io.riffle.serdes.registry.Registrar;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.state.Scratch;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.config.TopicConfig;

/**
 * All that sinks can write: Kafka topics, and whatever tables the application has.
 *
 * @param writers names the transactional id of the sink with an id
 */
public record Targets(
        Cluster cluster,
        Registry registry,
        Scratch.Space space,
        SinkLedger ledger,
        UnaryOperator<String> writers,
        SinkTargets tables)
        implements SinkTargets {
    @Override
    public void check(SinkSpec spec) {
        if (spec.writesTopic()) {
            // This registers its schemas, which the registry may refuse.
            encoder(spec, registry);
        } else {
            tables.check(spec);
        }
    }

    @Override
    public void create(SinkSpec spec) {
        if (!spec.writesTopic()) {
            tables.create(spec);
            return;
        }
        encoder(spec, registry);
        boolean keyed = new SinkMessages(spec).isKeyed();
        if (!keyed && cluster.retention(spec.topic()).isCompacted()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "topic \"%s\" is compacted, and would lose messages of the envelope %s",
                    spec.topic(), spec.envelope());
        }
        refuseIfUsed(spec);
        spec.markerTopic().ifPresent(topic -> {
            if (cluster.retention(topic).isCompacted()) {
                throw SqlState.INVALID_PARAMETER_VALUE.error(
                        "topic \"%s\" is compacted, and would lose markers", topic);
            }
            markers(spec);
            cluster.createUsersTopic(topic, 1, Map.of());
        });
        Map<String, String> config = new HashMap<>();
        if (keyed) {
            config.put(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT);
        }
        if (spec.writesErrors()) {
            // A message that only just fitted its own topic gains headers, and may be compressed less.
            config.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(8 << 20));
        }
        if (spec.options().containsKey(SinkOptions.TIMESTAMP)) {
            // Since Kafka 4 a topic refuses by default what is dated more than an hour ahead.
            config.put(TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG, Long.toString(Long.MAX_VALUE));
        }
        cluster.createUsersTopic(spec.topic(), spec.partitions(), config);
        ledger.begin(spec.id());
    }

    /** A new sink writes only its view's rows. Among older messages, those would not add up to the view. */
    private void refuseIfUsed(SinkSpec spec) {
        if (spec.envelope().equals(SinkOptions.APPEND)
                || spec.writesErrors()
                || cluster.partitionCount(spec.topic())
                        .filter(partitions -> !cluster.isEmpty(spec.topic(), partitions))
                        .isEmpty()) {
            return;
        }
        if (spec.envelope().equals(SinkOptions.DIFF)) {
            throw SqlState.DUPLICATE_TABLE.error(
                    "topic \"%s\" has messages, and a new sink's diffs would be added to them. Name another topic, or"
                            + " delete this one",
                    spec.topic());
        }
        if (!spec.allowsTruncated()) {
            throw SqlState.DUPLICATE_TABLE.error(
                    "topic \"%s\" has messages: a new sink would overwrite the keys that its view has, and leave the"
                            + " others. Name another topic, or accept this with allow_truncated = true",
                    spec.topic());
        }
    }

    @Override
    public Target open(SinkSpec spec) {
        if (!spec.writesTopic()) {
            return tables.open(spec);
        }
        return new TopicTarget(spec, cluster, ledger, writers.apply(spec.id()), space, encoders(spec), markers(spec));
    }

    private Optional<MarkerEncoder> markers(SinkSpec spec) {
        return spec.markerTopic().map(topic -> new MarkerEncoder(topic, spec.options(), registry));
    }

    /** Only the first needs the registry. */
    private Supplier<SinkEncoder> encoders(SinkSpec spec) {
        Registrar once = registry.remembering();
        return () -> encoder(spec, once);
    }

    private static SinkEncoder encoder(SinkSpec spec, Registrar registrar) {
        return SinkEncoder.of(
                spec.topic(),
                spec.view().fields(),
                spec.key(),
                spec.writesErrors() ? Map.of() : spec.options(),
                registrar);
    }
}
