package io.riffle.compaction.parquet;

import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION_LEVEL;
import static org.apache.iceberg.TableProperties.PARQUET_DICT_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_ROW_LIMIT;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_ROW_LIMIT_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_SIZE_BYTES_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;
import static org.apache.iceberg.util.PropertyUtil.propertiesWithPrefix;
import static org.apache.iceberg.util.PropertyUtil.propertyAsInt;
import static org.apache.iceberg.util.PropertyUtil.propertyAsLong;

import java.util.Map;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * How a table's properties say that its Parquet files are written. Row groups and dictionaries are built in memory, so
 * they have fixed upper bounds: the files are then the same whatever the heap.
 */
record WriteSettings(
        ParquetProperties properties, CompressionCodecName codec, Map<String, String> levels, long rowGroupBytes) {
    private static final long MAX_ROW_GROUP_BYTES = 32 << 20;
    private static final int MAX_DICTIONARY_BYTES = 512 * 1024;

    static WriteSettings of(Map<String, String> table) {
        ParquetProperties.Builder properties = ParquetProperties.builder()
                .withPageSize(propertyAsInt(table, PARQUET_PAGE_SIZE_BYTES, PARQUET_PAGE_SIZE_BYTES_DEFAULT))
                .withPageRowCountLimit(propertyAsInt(table, PARQUET_PAGE_ROW_LIMIT, PARQUET_PAGE_ROW_LIMIT_DEFAULT))
                .withDictionaryPageSize(Math.min(
                        propertyAsInt(table, PARQUET_DICT_SIZE_BYTES, MAX_DICTIONARY_BYTES), MAX_DICTIONARY_BYTES))
                // By default a page's size is first looked at after 100 rows, however large they are.
                .withMinRowCountForPageSizeCheck(1)
                .withMaxRowCountForPageSizeCheck(256)
                .withSizeStatisticsEnabled(false)
                .withMaxBloomFilterBytes(
                        propertyAsInt(table, PARQUET_BLOOM_FILTER_MAX_BYTES, PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT));
        propertiesWithPrefix(table, PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX)
                .forEach((column, enabled) -> properties.withBloomFilterEnabled(column, Boolean.parseBoolean(enabled)));
        propertiesWithPrefix(table, PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX)
                .forEach((column, rate) -> properties.withBloomFilterFPP(column, Double.parseDouble(rate)));
        String level = table.get(PARQUET_COMPRESSION_LEVEL);
        return new WriteSettings(
                properties.build(),
                CompressionCodecName.fromConf(table.getOrDefault(PARQUET_COMPRESSION, "zstd")),
                level == null ? Map.of() : Map.of("parquet.compression.codec.zstd.level", level),
                Math.min(
                        propertyAsLong(table, PARQUET_ROW_GROUP_SIZE_BYTES, MAX_ROW_GROUP_BYTES), MAX_ROW_GROUP_BYTES));
    }

    CompressionCodecFactory newCodecs() {
        return new CodecFactory(new PlainParquetConfiguration(levels), 1024);
    }
}
