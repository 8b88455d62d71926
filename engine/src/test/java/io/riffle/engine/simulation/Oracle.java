package io.riffle.engine.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Works out what a view must hold, from all that was ever written to the catalog and to the users' topics. */
final class Oracle {
    private static final Partition CATALOG = new Partition(World.PREFIX + "-catalog", 0);

    private final World world;
    /** By id: each form that an entry has had. */
    private final Map<String, List<Entry>> histories = new HashMap<>();
    /** By id: the text that each name had when the entry was made. */
    private final Map<String, Map<String, String>> texts = new HashMap<>();

    private final Map<String, Entry> live = new LinkedHashMap<>();
    private long position;

    Oracle(World world) {
        this.world = world;
    }

    /** Must run after every step, so that compaction takes nothing that it has not seen. */
    void read() {
        if (world.broker.describe(CATALOG.topic()).isEmpty() || world.broker.end(CATALOG) == position) {
            return;
        }
        for (Messages.Plain message : world.broker.read(CATALOG, position, Integer.MAX_VALUE)) {
            if (message.value() != null && new String(message.key(), UTF_8).matches("[0-9a-f]{16}")) {
                Entry entry = Entry.read(message.value());

                histories.computeIfAbsent(entry.id(), id -> new ArrayList<>()).add(entry);
                live.compute(entry.id(), (id, before) -> entry.isLive() ? entry : null);
                texts.computeIfAbsent(entry.id(), id -> textsFor(entry));
            }
        }
        position = world.broker.end(CATALOG);
    }

    /** What is built together is written from the bottom up. */
    private Map<String, String> textsFor(Entry made) {
        Map<String, String> byName = new HashMap<>();
        live.values().stream()
                .filter(entry -> entry.is(Entry.Role.STANDING))
                .forEach(entry -> byName.put(entry.name(), entry.relation().sql()));
        live.values().stream()
                .filter(entry -> entry.is(Entry.Role.BUILDING)
                        && entry.life().root().equals(made.life().root()))
                .forEach(entry -> byName.put(entry.name(), entry.relation().sql()));
        return byName;
    }

    private Entry latest(String id) {
        List<Entry> history = histories.get(id);
        return history.get(history.size() - 1);
    }

    /** The answers that a view may give on a cut at any epoch from one on. They differ if what it imports was replaced since. */
    List<Bag> answersFrom(String id, long epoch, Map<Partition, Long> cut) {
        read();
        return LongStream.concat(
                        LongStream.of(epoch),
                        histories.keySet().stream()
                                .mapToLong(other -> latest(other).life().epochBase() + 1))
                .filter(later -> later >= epoch)
                .distinct()
                .mapToObj(later -> answer(id, later, cut))
                .toList();
    }

    /** Takes a view that has a {@link Query}, or a sink of one. */
    Bag answer(String id, long epoch, Map<Partition, Long> cut) {
        read();
        Entry view = latest(id);
        return answer(
                view,
                view.isSink() ? texts.get(id).get("plain") : view.relation().sql(),
                epoch,
                cut);
    }

    private Bag answer(Entry owner, String sql, long epoch, Map<Partition, Long> cut) {
        return Query.of(sql).orElseThrow().answer(new Query.Inputs() {
            @Override
            public List<Feeds.Sale> sales() {
                return world.feeds.sales(owner.starts(), cut);
            }

            @Override
            public Map<Long, Long> accounts() {
                return world.feeds.accounts(
                        imported(owner, Feeds.ACCOUNTS, epoch).orElse(owner).starts(), cut);
            }

            @Override
            public List<List<Long>> view(String name) {
                Bag rows = imported(owner, name, epoch)
                        .map(view -> answer(view, view.relation().sql(), epoch, cut))
                        .orElseGet(() -> answer(owner, texts.get(owner.id()).get(name), epoch, cut));
                return rows.counts().entrySet().stream()
                        .flatMap(row -> Stream.generate(row::getKey).limit(row.getValue()))
                        .toList();
            }
        });
    }

    /** The definition of a name that an importer shows at an epoch: the last of those it has had whose epochs had begun. */
    private Optional<Entry> imported(Entry importer, String name, long epoch) {
        return histories.get(importer.id()).stream()
                .flatMap(form -> form.plan().imports().stream())
                .filter(imported -> imported.relation().equals(name))
                .map(imported -> latest(imported.id()))
                .map(entry -> entry.relation().isIndex()
                        ? latest(entry.plan().imports().get(0).id())
                        : entry)
                .filter(entry -> entry.life().epochBase() < epoch)
                .reduce((earlier, later) -> later);
    }
}
