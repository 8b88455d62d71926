package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.avro.AvroColumns;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import java.util.Map;
import java.util.Optional;

/**
 * What statements can name: the catalog's relations, and users' topics.
 *
 * @param replaced relations that take the place of the catalog's, by name
 */
record CatalogSchema(
        Catalog catalog,
        Cluster cluster,
        Registry registry,
        Names names,
        int minBuckets,
        Map<String, Relation> replaced)
        implements Schema {
    CatalogSchema with(Map<String, Relation> relations) {
        return new CatalogSchema(catalog, cluster, registry, names, minBuckets, relations);
    }

    @Override
    public Optional<Relation> find(String name) {
        return Optional.ofNullable(replaced.get(name))
                .or(() -> catalog.find(name).map(Entry::relation));
    }

    @Override
    public boolean hasPool(String name) {
        return catalog.contents().pool(name).isPresent();
    }

    @Override
    public Optional<Integer> partitionsOf(String topic) {
        if (names.isInternal(topic)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("topic %s is internal", TextForm.quote(topic));
        }
        return cluster.partitionCount(topic);
    }

    @Override
    public Reading.Start endOf(String topic, int partitions) {
        return new Reading.Start(cluster.endOffsets(topic, partitions), new Starts(cluster).topicId(topic));
    }

    @Override
    public Optional<TopicSchema> registered(String topic, Table.Envelope envelope) {
        return AvroColumns.of(topic, envelope, registry);
    }
}
