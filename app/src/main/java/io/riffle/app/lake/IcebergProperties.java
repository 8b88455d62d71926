package io.riffle.app.lake;

import io.riffle.compaction.catalog.Catalogs;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code riffle.iceberg.*} properties.
 *
 * @param catalogName under which a JDBC catalog files its tables
 * @param catalog Iceberg's own catalog properties; with none, a SQLite catalog under the data directory
 * @param snapshotAge snapshots of sinks expire after this time
 * @param spillDir where sorting spills; {@code spill} under the data directory if not set
 * @param spillQuota the most that spills may take
 */
@ConfigurationProperties("riffle.iceberg")
public record IcebergProperties(
        @DefaultValue(Catalogs.DEFAULT_NAME) String catalogName,
        @DefaultValue Map<String, String> catalog,
        @DefaultValue("24h") Duration snapshotAge,
        @Nullable String spillDir,
        @DefaultValue("32GB") DataSize spillQuota) {}
