package io.riffle.bench.suites;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Imported;
import io.riffle.engine.TestEngine;
import io.riffle.engine.conformance.Answer;
import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Measures what TPC-H's queries store as views, with their FROM lists as written and shuffled. Each is planned twice:
 * on tables that have their rows, and on tables that are still empty and so have no sizes to go by.
 */
final class JoinOrders {
    private static final int SHUFFLES = 5;
    private static final double MOST_GROWTH = 2;
    private static final Pattern FROM_LIST =
            Pattern.compile("(?i)(?<=\\bFROM\\s)[\\w\\s]+(?:,[\\w\\s]+?){2,}(?=\\bWHERE\\b)");

    /** The rows of a view, and the bytes of all that it keeps, with the indexes that its joins made. */
    private record Kept(Answer rows, long bytes) {}

    private final List<String> inserts;

    JoinOrders(double scale) {
        this.inserts = TpchData.inserts(scale, key -> true);
    }

    boolean run() throws IOException {
        Map<Integer, List<String>> variants = new TreeMap<>();
        for (int number = 1; number <= 22; number++) {
            String query = TpchData.query(number).get(0);
            if (FROM_LIST.matcher(query).find()) {
                variants.put(
                        number,
                        IntStream.rangeClosed(0, SHUFFLES)
                                .mapToObj(seed -> seed == 0 ? query : shuffled(query, seed))
                                .toList());
            }
        }
        return measure(variants, "full") & measure(variants, "empty");
    }

    private static String shuffled(String query, int seed) {
        Random random = new Random(seed * 7919L + query.hashCode());
        return FROM_LIST.matcher(query).replaceAll(list -> {
            List<String> items = Arrays.asList(list.group().split(","));
            Collections.shuffle(items, random);
            return String.join(",", items) + " ";
        });
    }

    /** The views of one shuffle share an engine, so an index that one has made serves the later ones, as it would in use. */
    private boolean measure(Map<Integer, List<String>> variants, String tables) {
        Map<Integer, List<Kept>> kept = new TreeMap<>();
        for (int variant = 0; variant <= SHUFFLES; variant++) {
            TestEngine engine = new TestEngine(
                    new MemoryBroker(),
                    new MemoryEngine.Options(
                            Sizes.DEFAULT, Pace.DEFAULT, 0, Optional.empty(), Registry.NONE, random -> Hazards.NONE));
            TpchData.tables().forEach(engine::execute);
            if (tables.equals("full")) {
                inserts.forEach(engine::execute);
            }
            for (Map.Entry<Integer, List<String>> query : variants.entrySet()) {
                engine.execute("CREATE MATERIALIZED VIEW q" + query.getKey() + " AS "
                        + query.getValue().get(variant));
            }
            if (tables.equals("empty")) {
                inserts.forEach(engine::execute);
            }
            variants.keySet()
                    .forEach(number -> kept.computeIfAbsent(number, first -> new ArrayList<>())
                            .add(kept(engine, "q" + number)));
        }
        boolean passed = true;
        for (Map.Entry<Integer, List<Kept>> query : kept.entrySet()) {
            Kept written = query.getValue().get(0);
            long most = query.getValue().stream()
                    .skip(1)
                    .mapToLong(Kept::bytes)
                    .max()
                    .orElseThrow();
            boolean agree =
                    query.getValue().stream().allMatch(each -> each.rows().equals(written.rows()));
            System.out.printf(
                    "q%s, planned on %s tables: %,d bytes as written, at most %,d shuffled, %.2f times%s%n",
                    query.getKey(),
                    tables,
                    written.bytes(),
                    most,
                    (double) most / written.bytes(),
                    agree ? "" : "; THE ANSWERS DIFFER");
            passed &= agree && most <= MOST_GROWTH * written.bytes();
        }
        return passed;
    }

    private static Kept kept(TestEngine engine, String view) {
        Answer rows = Answer.of(engine.execute("SELECT * FROM " + view));
        Stream<String> indexes = requireNonNull(engine.find(view).orElseThrow().plan()).imports().stream()
                .map(Imported::index)
                .filter(index -> !index.isEmpty())
                .distinct();
        return new Kept(
                rows,
                Stream.concat(Stream.of(view), indexes)
                        .map(name -> engine.engine()
                                .rowsOf(engine.find(name).orElseThrow())
                                .orElseThrow())
                        .mapToLong(running ->
                                running.state().census().orElseThrow().bytes())
                        .sum());
    }
}
