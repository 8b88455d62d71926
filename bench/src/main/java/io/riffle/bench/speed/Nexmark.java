package io.riffle.bench.speed;

import static io.riffle.bench.speed.Auctions.AUCTION;
import static io.riffle.bench.speed.Auctions.BID;
import static io.riffle.bench.speed.Auctions.PERSON;
import static io.riffle.bench.speed.Auctions.SIDE;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Nexmark's queries, by their usual numbers. 16, 21 and 22
 * because Beam's bids have no channel or URL. Ties are broken by further columns, so that there is one right answer.
 */
final class Nexmark {
    private static final String BIDS = "auction bigint, bidder bigint, price bigint, created timestamp(3), extra text";
    private static final String WHILE_OPEN =
            "auction a JOIN bid b ON b.auction = a.id AND b.created BETWEEN a.created AND a.expires";
    private static final String HIGHEST =
            "SELECT a.id, a.%1$s, max(b.price) AS price FROM " + WHILE_OPEN + " GROUP BY a.id, a.%1$s";
    private static final String AUCTION_COLUMNS =
            "a.item, a.description, a.initial_bid, a.reserve, a.created AS opened, a.expires, a.seller, a.category, a.extra AS notes";
    private static final String AUCTION_TYPES =
            "item text, description text, initial_bid bigint, reserve bigint, opened timestamp(3), expires timestamp(3), seller bigint, category bigint, notes text";
    private static final List<String> PRICE_RANGES = List.of(
            "",
            " FILTER (WHERE price < 10000)",
            " FILTER (WHERE price >= 10000 AND price < 1000000)",
            " FILTER (WHERE price >= 1000000)");

    static final List<Workload> ALL = List.of(
            query(0, NexmarkAnswers::passThrough, BIDS, "", "SELECT * FROM bid", BID),
            query(
                    1,
                    NexmarkAnswers::currency,
                    BIDS.replace("price bigint", "price decimal(23, 3)"),
                    "",
                    "SELECT auction, bidder, 0.908 * price AS price, created, extra FROM bid",
                    BID),
            query(
                    2,
                    NexmarkAnswers::selection,
                    "auction bigint, price bigint",
                    "",
                    "SELECT auction, price FROM bid WHERE mod(auction, 123) = 0",
                    BID),
            query(
                    3,
                    NexmarkAnswers::localItems,
                    "name text, city text, state text, id bigint",
                    "",
                    """
            SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON p.id = a.seller
            WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')""",
                    AUCTION,
                    PERSON),
            query(
                    4,
                    NexmarkAnswers::categoryAverages,
                    "category bigint, price bigint",
                    "category",
                    "SELECT category, floor(avg(price)) AS price FROM (" + HIGHEST.formatted("category")
                            + ") won GROUP BY category",
                    AUCTION,
                    BID),
            query(
                    5,
                    NexmarkAnswers::hotItems,
                    "window_start timestamp(3), auction bigint, n bigint",
                    "window_start, auction",
                    """
            WITH counts AS (
              SELECT window_start, window_end, auction, count(*) AS n
              FROM TABLE(HOP(TABLE bid, DESCRIPTOR(created), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
              GROUP BY window_start, window_end, auction)
            SELECT c.window_start, c.auction, c.n FROM counts c
            JOIN (SELECT window_start, window_end, max(n) AS most FROM counts GROUP BY window_start, window_end) m
              ON m.window_start = c.window_start AND m.window_end = c.window_end AND c.n >= m.most""",
                    BID),
            query(
                    6,
                    NexmarkAnswers::sellerAverages,
                    "seller bigint, price bigint",
                    "seller",
                    """
            SELECT seller, floor(avg(price)) AS price
            FROM (SELECT *, row_number() OVER (PARTITION BY seller ORDER BY id DESC) AS place FROM (%s) won) ranked
            WHERE place <= 10 GROUP BY seller""".formatted(HIGHEST.formatted("seller")),
                    AUCTION,
                    BID),
            query(7, NexmarkAnswers::highestBids, BIDS, "auction, bidder, price, created", """
            SELECT b.* FROM bid b JOIN (
              SELECT window_start, window_end, max(price) AS most
              FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(created), INTERVAL '10' SECOND)) GROUP BY window_start, window_end) m
            ON b.price = m.most AND b.created >= m.window_start AND b.created < m.window_end""", BID),
            query(
                    8,
                    NexmarkAnswers::newSellers,
                    "id bigint, name text, window_start timestamp(3)",
                    "",
                    """
            SELECT p.id, p.name, p.window_start FROM (
              SELECT id, name, window_start, window_end FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(created), INTERVAL '10' SECOND))
              GROUP BY id, name, window_start, window_end) p
            JOIN (
              SELECT seller, window_start, window_end FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(created), INTERVAL '10' SECOND))
              GROUP BY seller, window_start, window_end) a
            ON a.seller = p.id AND a.window_start = p.window_start AND a.window_end = p.window_end""",
                    PERSON,
                    AUCTION),
            query(
                    9,
                    NexmarkAnswers::winningBids,
                    "id bigint, " + AUCTION_TYPES + ", bidder bigint, price bigint, created timestamp(3), extra text",
                    "id",
                    """
            SELECT id, item, description, initial_bid, reserve, opened, expires, seller, category, notes, bidder, price, created, extra
            FROM (SELECT a.id, %s, b.bidder, b.price, b.created, b.extra,
                    row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.created, b.bidder) AS place
                  FROM %s) ranked
            WHERE place <= 1""".formatted(AUCTION_COLUMNS, WHILE_OPEN),
                    AUCTION,
                    BID),
            query(
                    10,
                    NexmarkAnswers::log,
                    BIDS + ", dated text, timed text",
                    "",
                    "SELECT *, to_char(created, 'YYYY-MM-DD') AS dated, to_char(created, 'HH24:MI') AS timed FROM bid",
                    BID),
            query(
                    11,
                    NexmarkAnswers::sessions,
                    "bidder bigint, n bigint, window_start timestamp(3), window_end timestamp(3)",
                    "bidder, window_start",
                    """
            SELECT bidder, count(*) AS n, window_start, window_end
                    FROM TABLE(SESSION(TABLE bid PARTITION BY bidder, DESCRIPTOR(created), INTERVAL '10' SECOND))
            GROUP BY bidder, window_start, window_end""",
                    BID),
            byArrival(),
            query(
                    13,
                    NexmarkAnswers::sideInput,
                    BIDS.replace("extra", "label"),
                    "",
                    "SELECT b.auction, b.bidder, b.price, b.created, s.label FROM bid b JOIN side s ON s.id = mod(b.auction, 10000)",
                    BID,
                    SIDE),
            query(
                    14,
                    NexmarkAnswers::calculation,
                    "auction bigint, bidder bigint, price decimal(23, 3), part text, created timestamp(3), extra text, letters int",
                    "",
                    """
            SELECT auction, bidder, 0.908 * price AS price,
              CASE WHEN extract(HOUR FROM created) BETWEEN 8 AND 18 THEN 'day'
                   WHEN extract(HOUR FROM created) <= 6 OR extract(HOUR FROM created) >= 20 THEN 'night' ELSE 'other' END AS part,
              created, extra, char_length(extra) - char_length(replace(extra, 'c', '')) AS letters
            FROM bid WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000""",
                    BID),
            query(
                    15,
                    NexmarkAnswers::dailyStatistics,
                    "dated date, " + byPrice("%2$s bigint", "n", "bidders", "auctions"),
                    "dated",
                    "SELECT CAST(created AS date) AS dated, " + byPrice("count(*)%s AS %s", "n") + ", "
                            + byPrice("count(DISTINCT bidder)%s AS %s", "bidders") + ", "
                            + byPrice("count(DISTINCT auction)%s AS %s", "auctions")
                            + " FROM bid GROUP BY CAST(created AS date)",
                    BID),
            query(
                    17,
                    NexmarkAnswers::auctionStatistics,
                    "auction bigint, dated date, " + byPrice("%2$s bigint", "n")
                            + ", low bigint, high bigint, mean bigint, total bigint",
                    "auction, dated",
                    "SELECT auction, CAST(created AS date) AS dated, " + byPrice("count(*)%s AS %s", "n")
                            + ", min(price) AS low, max(price) AS high, floor(avg(price)) AS mean, sum(price) AS total FROM bid GROUP BY auction, CAST(created AS date)",
                    BID),
            query(18, NexmarkAnswers::lastBids, BIDS, "auction, bidder", """
            SELECT auction, bidder, price, created, extra
            FROM (SELECT *, row_number() OVER (PARTITION BY auction, bidder ORDER BY created DESC, price DESC, extra DESC) AS place FROM bid) ranked
            WHERE place <= 1""", BID),
            query(19, NexmarkAnswers::topBids, BIDS + ", place bigint", "auction, place", """
            SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, created, bidder) AS place FROM bid) ranked
            WHERE place <= 10""", BID),
            query(
                    20,
                    NexmarkAnswers::expandedBids,
                    BIDS + ", " + AUCTION_TYPES,
                    "",
                    "SELECT b.*, " + AUCTION_COLUMNS
                            + " FROM bid b JOIN auction a ON a.id = b.auction WHERE a.category = 10",
                    BID,
                    AUCTION));

    private Nexmark() {}

    /** Query 12 windows by the time of processing. That of a message's arrival in Kafka stands for it, so that a replay has one answer. */
    private static Workload byArrival() {
        String query = """
                SELECT bidder, count(*) AS n, window_start, window_end
                FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(arrived), INTERVAL '10' SECOND))
                GROUP BY bidder, window_start, window_end""";
        Workload.Input bids = BID.input();
        return new Workload(
                "q12",
                List.of(new Workload.Input(
                        bids.topic(), bids.columns() + ", arrived timestamp(3) METADATA FROM 'timestamp'", "")),
                query,
                query,
                "bidder bigint, n bigint, window_start timestamp(3), window_end timestamp(3)",
                "bidder, window_start",
                BID.messages(),
                (topics, expected) -> new NexmarkAnswers(Auctions.load(topics), expected).arrivals(topics),
                null);
    }

    /** For each name, a column for all bids and one for each range of prices. The format takes the filter and the column's name. */
    private static String byPrice(String format, String... names) {
        return Stream.of(names)
                .flatMap(name -> IntStream.range(0, PRICE_RANGES.size())
                        .mapToObj(range -> format.formatted(PRICE_RANGES.get(range), name + range)))
                .collect(Collectors.joining(", "));
    }

    private static Workload query(
            int number,
            Consumer<NexmarkAnswers> answer,
            String columns,
            String key,
            String query,
            Auctions.Table... tables) {
        String forFlink = query.replace("to_char", "date_format")
                .replace("YYYY-MM-DD", "yyyy-MM-dd")
                .replace("HH24:MI", "HH:mm");
        return query(number, answer, columns, key, query, forFlink, tables);
    }

    private static Workload query(
            int number,
            Consumer<NexmarkAnswers> answer,
            String columns,
            String key,
            String query,
            String forFlink,
            Auctions.Table... tables) {
        return new Workload(
                "q" + number,
                Stream.of(tables).map(Auctions.Table::input).toList(),
                query,
                forFlink,
                columns,
                key,
                Stream.of(tables).mapToLong(Auctions.Table::messages).sum(),
                (topics, expected) -> answer.accept(new NexmarkAnswers(Auctions.load(topics), expected)),
                null);
    }
}
