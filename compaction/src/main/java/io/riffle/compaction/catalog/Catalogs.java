package io.riffle.compaction.catalog;

import io.riffle.compaction.error.LakeException;
import io.riffle.core.error.SqlState;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.UncheckedSQLException;

/** Opens catalogs from Iceberg's own catalog properties, and fills in what can be told from the rest. */
public final class Catalogs {
    /** A JDBC catalog files its tables under its name, so other readers must use the same one. */
    public static final String DEFAULT_NAME = "riffle";

    private static final String TYPE = CatalogUtil.ICEBERG_CATALOG_TYPE;
    private static final int MAX_ATTEMPTS = 3;

    private Catalogs() {}

    /** The file of the catalog that is used when the properties name none. */
    public static Path defaultDatabase(Path dataDirectory) {
        return dataDirectory.toAbsolutePath().normalize().resolve("iceberg").resolve("catalog.db");
    }

    /** Whether the properties leave the catalog to the default. */
    public static boolean isDefault(Map<String, String> properties) {
        return !properties.containsKey(CatalogProperties.URI)
                && !properties.containsKey(CatalogProperties.CATALOG_IMPL)
                && properties.getOrDefault(TYPE, "jdbc").equals("jdbc");
    }

    /**
     * With no properties, this is a JDBC catalog on SQLite with its warehouse beside it, both under the data directory.
     * The {@code uri} tells a JDBC catalog from a REST one, and the {@code warehouse} tells local files from S3.
     */
    public static Catalog open(String name, Map<String, String> properties, Path dataDirectory) {
        try {
            return build(name, complete(properties, dataDirectory));
        } catch (IOException | RuntimeException failure) {
            SqlState state = failure instanceof IllegalArgumentException
                    ? SqlState.INVALID_PARAMETER_VALUE
                    : SqlState.CONNECTION_FAILURE;
            throw state.error(
                            "cannot open the Iceberg catalog %s: %s",
                            name, LakeException.of(failure).detail())
                    .causedBy(failure);
        }
    }

    /** Loads a table to write to. A REST catalog applies commits itself, and so is the judge of their times. */
    public static Table load(Catalog catalog, TableIdentifier name) {
        Table table = catalog.loadTable(name);
        if (!(table instanceof BaseTable base)) {
            return table;
        }
        TableOperations operations = base.operations() instanceof BaseMetastoreTableOperations metastore
                ? new ClockTolerantOperations(new ConfirmingOperations(metastore, true))
                : new ConfirmingOperations(base.operations(), false);
        return new BaseTable(operations, table.name(), base.reporter());
    }

    /** Lets go of the catalog's connections. */
    public static void close(Catalog catalog) {
        try {
            if (catalog instanceof Closeable closeable) {
                closeable.close();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot close the Iceberg catalog " + catalog.name(), failure);
        }
    }

    public static TableIdentifier tableName(String text) {
        String[] parts = text.split("\\.", -1);
        if (parts.length < 2 || Arrays.stream(parts).anyMatch(part -> part.isBlank() || part.contains("/"))) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "an Iceberg table is named NAMESPACE.TABLE, without slashes, not \"%s\"", text);
        }
        return TableIdentifier.of(parts);
    }

    /** Processes that start together race to set up a JDBC catalog's own tables. The loser finds them on its next try. */
    private static Catalog build(String name, Map<String, String> properties) {
        for (int attempt = 1; ; attempt++) {
            try {
                return CatalogUtil.buildIcebergCatalog(name, properties, null);
            } catch (UncheckedSQLException failure) {
                if (attempt == MAX_ATTEMPTS) {
                    throw failure;
                }
            }
        }
    }

    private static Map<String, String> complete(Map<String, String> given, Path dataDirectory) throws IOException {
        Map<String, String> properties = new HashMap<>(given);
        Path database = defaultDatabase(dataDirectory);
        if (isDefault(given)) {
            Files.createDirectories(database.getParent());
            properties.put(CatalogProperties.URI, "jdbc:sqlite:" + database);
            properties.putIfAbsent("jdbc.schema-version", "V1");
        }
        String uri = properties.getOrDefault(CatalogProperties.URI, "");
        if (!properties.containsKey(TYPE) && !properties.containsKey(CatalogProperties.CATALOG_IMPL)) {
            if (!uri.startsWith("jdbc:") && !uri.startsWith("http")) {
                throw new IllegalArgumentException("its uri must start with jdbc: or http, unless its type is given");
            }
            properties.put(TYPE, uri.startsWith("jdbc:") ? "jdbc" : "rest");
        }
        if (uri.startsWith("jdbc:sqlite:")) {
            // SQLite has one writer at a time, and by default gives up on the others after 3 s.
            properties.putIfAbsent("jdbc.busy_timeout", "30000");
        }
        if (uri.startsWith("jdbc:")) {
            String warehouse = properties.getOrDefault(
                    CatalogProperties.WAREHOUSE_LOCATION,
                    database.resolveSibling("warehouse").toString());
            if (!warehouse.matches("[a-z][a-z0-9]+:.*")) {
                warehouse = "file://" + Path.of(warehouse).toAbsolutePath().normalize();
            }
            properties.put(CatalogProperties.WAREHOUSE_LOCATION, warehouse);
            properties.putIfAbsent(
                    CatalogProperties.FILE_IO_IMPL,
                    warehouse.startsWith("file:")
                            ? LocalFileIO.class.getName()
                            : "org.apache.iceberg.io.ResolvingFileIO");
        }
        return properties;
    }
}
