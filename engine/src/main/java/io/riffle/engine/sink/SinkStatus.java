package io.riffle.engine.sink;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * What is said of a sink.
 *
 * @param epoch the sink holds all changes up to this
 * @param lagSeconds how long ago it last held all that its view did
 * @param stateBytes what it stores to compute a plain view
 * @param metadataLocation null unless it has an Iceberg table open
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
public record SinkStatus(
        String name,
        String sql,
        String view,
        Map<String, String> options,
        String state,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String failure,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String watermark,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String watermarkHeldBy,
        long epoch,
        double lagSeconds,
        long errorCount,
        long stateBytes,
        @Nullable String metadataLocation,
        @Nullable Long dataFileCount) {}
