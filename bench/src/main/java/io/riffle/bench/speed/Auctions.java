package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.beam.sdk.nexmark.NexmarkConfiguration;
import org.apache.beam.sdk.nexmark.model.Auction;
import org.apache.beam.sdk.nexmark.model.Bid;
import org.apache.beam.sdk.nexmark.model.Event;
import org.apache.beam.sdk.nexmark.model.Person;
import org.apache.beam.sdk.nexmark.sources.generator.Generator;
import org.apache.beam.sdk.nexmark.sources.generator.GeneratorConfig;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Nexmark's events, from Apache Beam's generator with its defaults, in a topic for each kind. */
final class Auctions {
    static final int EVENTS = Integer.getInteger("events", 2_000_000);
    static final int SIDE_ROWS = 10_000;

    /** A table, and how many messages it has. */
    record Table(Workload.Input input, long messages) {
        Table(String name, String columns, long messages) {
            this(new Workload.Input("nexmark-" + name, columns, ""), messages);
        }
    }

    static final Table PERSON = new Table(
            "person",
            "id bigint, name text, email text, card text, city text, state text, created timestamp(3), extra text",
            EVENTS / 50);
    static final Table AUCTION = new Table(
            "auction",
            "id bigint, item text, description text, initial_bid bigint, reserve bigint, created timestamp(3), expires timestamp(3), seller bigint, category bigint, extra text",
            EVENTS / 50 * 3);
    static final Table BID = new Table(
            "bid", "auction bigint, bidder bigint, price bigint, created timestamp(3), extra text", EVENTS / 50 * 46);
    static final Table SIDE = new Table("side", "id bigint, label text", SIDE_ROWS);

    private static final long START_MILLIS = 1_436_918_400_000L;

    private static @Nullable Auctions loaded;

    final List<Person> people = new ArrayList<>();
    final Map<Long, Auction> auctions = new HashMap<>();
    final List<Bid> bids = new ArrayList<>();

    private Auctions() {}

    /** The first call makes the events and their topics, and later ones replay the same. */
    static Auctions load(Topics topics) {
        if (loaded == null) {
            loaded = new Auctions();
            Stream.of(PERSON, AUCTION, BID, SIDE)
                    .forEach(table -> Speed.create(topics, table.input().topic()));
            Generator generator =
                    new Generator(new GeneratorConfig(NexmarkConfiguration.DEFAULT, START_MILLIS, 0, EVENTS, 0));
            while (generator.hasNext()) {
                loaded.add(generator.next().getValue(), topics);
            }
            for (int id = 0; id < SIDE_ROWS; id++) {
                send(topics, SIDE, id, label(id));
            }
        }
        return loaded;
    }

    private void add(Event event, Topics topics) {
        Person p = event.newPerson;
        Auction a = event.newAuction;
        Bid b = event.bid;
        if (p != null) {
            people.add(p);
            send(topics, PERSON, p.id, p.name, p.emailAddress, p.creditCard, p.city, p.state, p.dateTime, p.extra);
        } else if (a != null) {
            auctions.put(a.id, a);
            send(
                    topics,
                    AUCTION,
                    a.id,
                    a.itemName,
                    a.description,
                    a.initialBid,
                    a.reserve,
                    a.dateTime,
                    a.expires,
                    a.seller,
                    a.category,
                    a.extra);
        } else if (b != null) {
            bids.add(b);
            send(topics, BID, b.auction, b.bidder, b.price, b.dateTime, b.extra);
        }
    }

    private static void send(Topics topics, Table table, Object... values) {
        Map<String, Object> row = new LinkedHashMap<>();
        for (String column : table.input().columns().split(", ")) {
            Object value = values[row.size()];
            row.put(
                    column.substring(0, column.indexOf(' ')),
                    value instanceof Instant at ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time(at)) : value);
        }
        topics.send(table.input().topic(), null, JsonMapper.shared().writeValueAsString(row));
    }

    static String label(long id) {
        return "label " + id;
    }

    static LocalDateTime time(long millis) {
        return LocalDateTime.ofEpochSecond(millis / 1000, (int) (millis % 1000) * 1_000_000, ZoneOffset.UTC);
    }

    static LocalDateTime time(Instant at) {
        return time(at.getMillis());
    }
}
