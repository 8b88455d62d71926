package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.catalog.PoolEntry;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Schema;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Carries out CREATE, ALTER and DROP POOL on the catalog. The caller holds it exclusively. */
record PoolDefinitions(Catalog catalog, Names names, Pools pools, int defaultTasks) {
    /** Makes the main pool, unless it is there. */
    void ensureMain() {
        if (catalog.contents().pool(Schema.MAIN_POOL).isEmpty()) {
            set(new Command.SetPool("", Schema.MAIN_POOL, "", OptionalInt.empty(), OptionalInt.empty()));
        }
    }

    void set(Command.SetPool command) {
        Optional<PoolEntry> found = catalog.contents().pool(command.name());
        PoolEntry before = found.orElseGet(() -> new PoolEntry(
                PoolEntry.VERSION, names.newId(), command.name(), command.sql(), 0, false, null, null, ""));
        PoolEntry pool = before.with(
                command.threads().orElse(before.threads()),
                before.sizedByUser() || command.tasks().isPresent());
        int tasks = command.tasks().orElse(found.map(PoolEntry::tasks).orElse(Math.max(defaultTasks, pool.threads())));
        if (found.isEmpty() || tasks != before.tasks()) {
            resize(pool, tasks);
        } else if (!pool.equals(before)) {
            catalog.new Change().put(pool).commit();
        }
    }

    /** Stops a pool until one instance has copied it. */
    void resize(PoolEntry pool, int tasks) {
        if (pool.running() != null && catalog.contents().hasUnreadable()) {
            throw SqlState.DATA_CORRUPTED.error(
                    "cannot resize pool \"%s\" while the catalog has a definition that cannot be read: its state would be lost",
                    pool.name());
        }
        catalog.new Change()
                .drop(pool.next())
                .put(pool.movingTo(new PoolEntry.Generation(names.newId(), tasks), ""))
                .commit();
    }

    /** Gives up what is left of a pool's state. Its views read their topics again, from where they first did. */
    void startOver(String name) {
        if (pools.failure(name)
                .filter(cause -> cause.state() == SqlState.DATA_CORRUPTED)
                .isEmpty()) {
            throw SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE.error(
                    "pool \"%s\" has not lost any state, and starting over would throw that away", name);
        }
        PoolEntry lost = catalog.contents().pool(name).orElseThrow();
        PoolEntry fresh = new PoolEntry(
                PoolEntry.VERSION,
                names.newId(),
                name,
                lost.sql(),
                lost.threads(),
                lost.sizedByUser(),
                null,
                new PoolEntry.Generation(names.newId(), lost.tasks()),
                "");
        long base = pools.nextBase(0);
        List<Entry> views = catalog.entries().stream()
                .filter(entry -> name.equals(entry.pool()) && !entry.is(Entry.Role.DROPPED))
                .map(entry -> entry.is(Entry.Role.RETIRED)
                        ? entry.as(Entry.Role.DROPPED)
                        : entry.withLife(new Entry.Life(
                                entry.life().role(), base, entry.life().root())))
                .toList();
        catalog.new Change()
                .drop(lost.running())
                .drop(lost.next())
                .put(fresh)
                .put(views)
                .commit();
    }

    void drop(String name) {
        if (name.equals(Schema.MAIN_POOL)) {
            throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error("cannot drop pool \"%s\", which is the default", name);
        }
        List<String> views = catalog.entries().stream()
                .filter(entry -> name.equals(entry.pool()) && !entry.is(Entry.Role.DROPPED))
                .map(entry -> (entry.is(Entry.Role.RETIRED) ? "the replaced definition of " : "") + entry.name())
                .toList();
        if (!views.isEmpty() || catalog.contents().hasUnreadable()) {
            throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                    "cannot drop pool \"%s\" because it holds %s; drop them first, or replace them into another pool",
                    name, views.isEmpty() ? "perhaps definitions that cannot be read" : String.join(", ", views));
        }
        catalog.new Change().remove(catalog.contents().pool(name).orElseThrow()).commit();
    }
}
