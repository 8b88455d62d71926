package io.riffle.compaction.sink;

import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.compaction.table.EpochMark;
import io.riffle.core.error.SqlState;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * A sink's Iceberg table. Any number of these, in any number of processes, may write to it: an epoch is committed once.
 *
 * <p>Ask for {@link #committedEpoch()}. If there is none, begin with {@link #replacement}; otherwise with {@link
 * #changesAfter} that epoch. Whenever a commit is refused, ask again.
 */
public final class SinkTable {
    /** The epoch of a table that has rows, but no longer says of which epoch. No view has it. */
    public static final long UNKNOWN_EPOCH = 0;

    private static final Map<String, String> PROPERTIES = Map.of(
            TableProperties.PARQUET_COMPRESSION, "zstd",
            // Finding a row to delete costs a page of each column.
            TableProperties.PARQUET_PAGE_ROW_LIMIT, "4096",
            TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true",
            TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "20",
            // Each commit adds a manifest or two, and each commit with deletes reads them all.
            TableProperties.MANIFEST_MIN_MERGE_COUNT, "16");

    private final Catalog catalog;
    private final Table table;
    private SinkDefinition definition;
    private Layout layout;

    private SinkTable(Catalog catalog, Table table, SinkDefinition definition, Layout layout) {
        this.catalog = catalog;
        this.table = table;
        this.definition = definition;
        this.layout = layout;
    }

    /**
     * For {@code CREATE SINK}, and safe to repeat. An existing table of the same shape is taken over if it is empty or
     * was another sink's, which can then commit no more. Its rows may go only if it shows that the new sink's view reads all
     * the messages that they came from.
     */
    public static SinkTable create(Catalog catalog, SinkDefinition definition) {
        return create(catalog, definition, table -> checkNothingLost(table, definition));
    }

    /** The same, but another sink's rows may go whatever they came from. */
    public static SinkTable createAllowingTruncated(Catalog catalog, SinkDefinition definition) {
        return create(catalog, definition, table -> {});
    }

    private static SinkTable create(Catalog catalog, SinkDefinition definition, Consumer<Table> checkOthersRows) {
        Layout layout = Layout.of(definition);
        if (!catalog.tableExists(layout.name())) {
            createTable(catalog, definition, layout);
        }
        Table table = Catalogs.load(catalog, layout.name());
        String owner = table.properties().get(EpochMark.SINK);
        if (owner == null && table.currentSnapshot() != null) {
            throw SqlState.DUPLICATE_TABLE.error(
                    "the Iceberg table %s has data that no sink wrote, which a sink would replace", definition.table());
        }
        checkShape(table, definition, layout);
        if (!definition.id().equals(owner)) {
            UpdateProperties update = table.updateProperties().set(EpochMark.SINK, definition.id());
            if (owner != null && hasRows(table)) {
                checkOthersRows.accept(table);
                // The other's mark is what shows that this sink has not committed yet.
                EpochMark.of(table).orElse(new EpochMark(owner, UNKNOWN_EPOCH)).putOn(update);
            }
            update.commit();
        }
        return open(catalog, definition);
    }

    private static void checkNothingLost(Table table, SinkDefinition definition) {
        Optional<Inputs> recorded = Inputs.of(table);
        Optional<String> loss = recorded.isEmpty()
                ? Optional.of("the table does not say which messages they came from")
                : definition
                        .inputs()
                        .lacking(recorded.get())
                        .map("its view may lack messages of topic \"%s\" that they came from"::formatted);
        if (loss.isPresent()) {
            throw SqlState.DATA_EXCEPTION.error(
                    "the Iceberg table %s would lose rows: a new sink replaces them, and %s. Name another table, or accept"
                            + " this with allow_truncated = true",
                    definition.table(), loss.get());
        }
    }

    private static boolean hasRows(Table table) {
        Snapshot current = table.currentSnapshot();
        return current != null && !"0".equals(current.summary().get(SnapshotSummary.TOTAL_DATA_FILES_PROP));
    }

    /** For a sink that exists. It never makes a table, so an instance with the wrong catalog cannot start a second one. */
    public static SinkTable open(Catalog catalog, SinkDefinition definition) {
        Layout layout = Layout.of(definition);
        Table table;
        try {
            table = Catalogs.load(catalog, layout.name());
        } catch (NoSuchTableException missing) {
            throw SqlState.UNDEFINED_TABLE.error(
                    "the Iceberg catalog %s has no table %s: it was dropped, or this instance does not share its catalog with the one that created the sink",
                    catalog.name(), definition.table());
        }
        checkOwner(table, definition);
        boolean mustGrow = layout.widens(table.schema());
        if (!mustGrow) {
            checkShape(table, definition, layout);
        }
        EpochMark.preserve(table);
        if (Inputs.of(table).isEmpty()
                && epoch(table, SnapshotUtil.currentAncestors(table), definition)
                        .isPresent()) {
            definition.inputs().putOn(table.updateProperties()).commit();
        }
        SinkTable sink = new SinkTable(catalog, table, definition, layout);
        if (!mustGrow) {
            sink.sortBy(definition.sortBy());
        }
        return sink;
    }

    /**
     * The epoch at which the table equals the view, as the catalog has it now, or {@link #UNKNOWN_EPOCH}. There is none only
     * if the table shows that this sink has committed no rows: it is empty, or has another sink's mark.
     */
    public synchronized OptionalLong committedEpoch() {
        table.refresh();
        return epoch(table, SnapshotUtil.currentAncestors(table), definition);
    }

    public synchronized boolean hasRows() {
        table.refresh();
        return hasRows(table);
    }

    /**
     * Begins the diffs that follow an epoch. They are committed only if that is still the table's epoch.
     *
     * @param memoryBytes how much of the diffs to hold before spilling
     */
    public synchronized SinkTransaction changesAfter(long epoch, SpillSpace space, long memoryBytes) {
        return begin(new SinkTransaction.Start.After(epoch), space, memoryBytes);
    }

    /** Begins the view's whole content. It takes the place of the table's, if the table is at an earlier epoch or none.
     * A table that lacks some of the sink's columns gets them first, and those that are narrower are widened.
     */
    public synchronized SinkTransaction replacement(SpillSpace space, long memoryBytes) {
        table.refresh();
        if (layout.widens(table.schema())) {
            checkOwner(table, definition);
            layout.widen(table.updateSchema(), table.schema()).commit();
            sortBy(definition.sortBy());
        }
        return begin(new SinkTransaction.Start.Replacing(), space, memoryBytes);
    }

    /** Begins the first rows of a view that forgets what it has passed on. They are committed only if the table has no epoch. */
    public synchronized SinkTransaction firstRows(SpillSpace space, long memoryBytes) {
        return begin(new SinkTransaction.Start.First(), space, memoryBytes);
    }

    /** Changes the order for the transactions begun from now on. Compaction rewrites the older files. */
    public synchronized void sortBy(String sortBy) {
        Layout changed = Layout.of(definition.withSortBy(sortBy));
        table.refresh();
        checkOwner(table, definition);
        if (!table.sortOrder().sameOrder(changed.order(table.schema()))) {
            changed.addOrder(table.replaceSortOrder()).commit();
        }
        definition = definition.withSortBy(sortBy);
        layout = changed;
    }

    /** The file from which a reader can open the table as it is now, with no catalog. */
    public synchronized String metadataLocation() {
        return ((HasTableOperations) table).operations().refresh().metadataFileLocation();
    }

    public synchronized long dataFileCount() {
        table.refresh();
        Snapshot current = table.currentSnapshot();
        return current == null
                ? 0
                : Long.parseLong(current.summary().getOrDefault(SnapshotSummary.TOTAL_DATA_FILES_PROP, "0"));
    }

    /** The table for the worker. Each call gives a new object, as Iceberg's are not made to be shared by threads. */
    public synchronized Table load() {
        return Catalogs.load(catalog, layout.name());
    }

    private SinkTransaction begin(SinkTransaction.Start start, SpillSpace space, long memoryBytes) {
        Table own = load();
        checkShape(own, definition, layout);
        return new SinkTransaction(own, definition, layout, start, space, memoryBytes);
    }

    static OptionalLong epoch(Table table, Iterable<Snapshot> newestFirst, SinkDefinition definition) {
        Optional<EpochMark> mark = EpochMark.of(table, newestFirst);
        if (mark.isEmpty()) {
            return hasRows(table) ? OptionalLong.of(UNKNOWN_EPOCH) : OptionalLong.empty();
        }
        return mark.get().sinkId().equals(definition.id())
                ? OptionalLong.of(mark.get().epoch())
                : OptionalLong.empty();
    }

    static void checkOwner(Table table, SinkDefinition definition) {
        if (!definition.id().equals(table.properties().get(EpochMark.SINK))) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "the Iceberg table %s is not this sink's: another sink has taken it over, or this instance has a catalog of its own",
                    definition.table());
        }
    }

    private static void checkShape(Table table, SinkDefinition definition, Layout layout) {
        checkSame("format version", "" + TableUtil.formatVersion(table), "" + definition.formatVersion(), definition);
        checkSame("columns", Layout.describe(table.schema()), Layout.describe(layout.schema()), definition);
        checkSame("partitions", Layout.describe(table.spec()), Layout.describe(layout.spec()), definition);
    }

    private static void checkSame(String what, String found, String needed, SinkDefinition definition) {
        if (!found.equals(needed)) {
            throw SqlState.INVALID_TABLE_DEFINITION.error(
                    "the Iceberg table %s has the %s %s, and the sink needs %s",
                    definition.table(), what, found, needed);
        }
    }

    private static void createTable(Catalog catalog, SinkDefinition definition, Layout layout) {
        Namespace namespace = layout.name().namespace();
        if (catalog instanceof SupportsNamespaces namespaces && !namespaces.namespaceExists(namespace)) {
            createUnlessRaced(() -> namespaces.createNamespace(namespace), () -> namespaces.namespaceExists(namespace));
        }
        Catalog.TableBuilder table = catalog.buildTable(layout.name(), layout.schema())
                .withPartitionSpec(layout.spec())
                .withSortOrder(layout.order(layout.schema()))
                .withProperties(PROPERTIES)
                .withProperty(TableProperties.FORMAT_VERSION, "" + definition.formatVersion())
                .withProperty(EpochMark.SINK, definition.id());
        createUnlessRaced(table::create, () -> catalog.tableExists(layout.name()));
    }

    /** Catalogs differ in what they throw at the loser of a race. */
    private static void createUnlessRaced(Runnable create, BooleanSupplier exists) {
        try {
            create.run();
        } catch (RuntimeException failure) {
            if (!exists.getAsBoolean()) {
                throw failure;
            }
        }
    }
}
