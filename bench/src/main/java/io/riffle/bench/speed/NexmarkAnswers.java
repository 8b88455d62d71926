package io.riffle.bench.speed;

import static io.riffle.bench.speed.Auctions.time;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import io.riffle.app.harness.Topics;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.sdk.nexmark.model.Auction;
import org.apache.beam.sdk.nexmark.model.Bid;
import org.apache.beam.sdk.nexmark.model.Person;
import tools.jackson.databind.json.JsonMapper;

/** What each of {@link Nexmark}'s views must end with, worked out from the events in memory. */
record NexmarkAnswers(Auctions events, Digest rows) {
    private static final long WINDOW_MILLIS = 10_000;
    private static final long SLIDE_MILLIS = 2000;
    private static final Comparator<Bid> BEST_FIRST = Comparator.<Bid>comparingLong(bid -> -bid.price)
            .thenComparing(bid -> bid.dateTime)
            .thenComparingLong(bid -> bid.bidder);

    void passThrough() {
        events.bids.forEach(b -> rows.add(b.auction, b.bidder, b.price, time(b.dateTime), b.extra));
    }

    void currency() {
        events.bids.forEach(b -> rows.add(b.auction, b.bidder, euros(b), time(b.dateTime), b.extra));
    }

    void selection() {
        events.bids.stream().filter(b -> b.auction % 123 == 0).forEach(b -> rows.add(b.auction, b.price));
    }

    void localItems() {
        Map<Long, List<Person>> people = events.people.stream()
                .filter(p -> Set.of("OR", "ID", "CA").contains(p.state))
                .collect(groupingBy(p -> p.id));
        events.auctions.values().stream()
                .filter(a -> a.category == 10)
                .forEach(a ->
                        people.getOrDefault(a.seller, List.of()).forEach(p -> rows.add(p.name, p.city, p.state, a.id)));
    }

    void categoryAverages() {
        winners().stream()
                .collect(groupingBy(b -> auction(b).category))
                .forEach((category, won) -> rows.add(category, average(won.stream())));
    }

    void hotItems() {
        Map<Long, Map<Long, Long>> counts = new HashMap<>();
        for (Bid b : events.bids) {
            for (long back = 0; back < WINDOW_MILLIS; back += SLIDE_MILLIS) {
                counts.computeIfAbsent(floor(b.dateTime.getMillis(), SLIDE_MILLIS) - back, start -> new HashMap<>())
                        .merge(b.auction, 1L, Long::sum);
            }
        }
        counts.forEach((start, window) -> {
            long most = Collections.max(window.values());
            window.entrySet().stream()
                    .filter(each -> each.getValue() == most)
                    .forEach(each -> rows.add(time(start), each.getKey(), most));
        });
    }

    void sellerAverages() {
        winners().stream()
                .collect(groupingBy(b -> auction(b).seller))
                .forEach((seller, won) -> rows.add(
                        seller,
                        average(won.stream()
                                .sorted(Comparator.comparingLong(b -> -b.auction))
                                .limit(10))));
    }

    void highestBids() {
        events.bids.stream()
                .collect(groupingBy(b -> floor(b.dateTime.getMillis(), WINDOW_MILLIS)))
                .values()
                .forEach(window -> {
                    long most = Collections.min(window, BEST_FIRST).price;
                    window.stream()
                            .filter(b -> b.price == most)
                            .forEach(b -> rows.add(b.auction, b.bidder, b.price, time(b.dateTime), b.extra));
                });
    }

    void newSellers() {
        Set<List<Long>> sellers = events.auctions.values().stream()
                .map(a -> List.of(a.seller, floor(a.dateTime.getMillis(), WINDOW_MILLIS)))
                .collect(Collectors.toSet());
        for (Person p : events.people) {
            long start = floor(p.dateTime.getMillis(), WINDOW_MILLIS);
            if (sellers.contains(List.of(p.id, start))) {
                rows.add(p.id, p.name, time(start));
            }
        }
    }

    void winningBids() {
        for (Bid b : winners()) {
            Auction a = auction(b);
            rows.add(
                    a.id,
                    a.itemName,
                    a.description,
                    a.initialBid,
                    a.reserve,
                    time(a.dateTime),
                    time(a.expires),
                    a.seller,
                    a.category,
                    a.extra,
                    b.bidder,
                    b.price,
                    time(b.dateTime),
                    b.extra);
        }
    }

    void log() {
        for (Bid b : events.bids) {
            LocalDateTime at = time(b.dateTime);
            rows.add(
                    b.auction,
                    b.bidder,
                    b.price,
                    at,
                    b.extra,
                    at.toLocalDate(),
                    at.toLocalTime().truncatedTo(ChronoUnit.MINUTES));
        }
    }

    void sessions() {
        events.bids.stream().collect(groupingBy(b -> b.bidder)).forEach((bidder, bids) -> {
            long[] times = bids.stream()
                    .mapToLong(b -> b.dateTime.getMillis())
                    .sorted()
                    .toArray();
            for (int first = 0, next = 1; first < times.length; next++) {
                if (next == times.length || times[next] - times[next - 1] > WINDOW_MILLIS) {
                    rows.add(bidder, next - first, time(times[first]), time(times[next - 1] + WINDOW_MILLIS));
                    first = next;
                }
            }
        });
    }

    /** Only the topic knows when its messages came. */
    void arrivals(Topics topics) {
        record Window(long bidder, long start) {}
        Map<Window, Long> counts = new HashMap<>();
        topics.flush();
        topics.read(
                Auctions.BID.input().topic(),
                message -> counts.merge(
                        new Window(
                                JsonMapper.shared()
                                        .readTree(message.value())
                                        .get("bidder")
                                        .asLong(),
                                message.timestamp() / WINDOW_MILLIS * WINDOW_MILLIS),
                        1L,
                        Long::sum));
        counts.forEach((window, count) ->
                rows.add(window.bidder(), count, time(window.start()), time(window.start() + WINDOW_MILLIS)));
    }

    void sideInput() {
        events.bids.forEach(b -> rows.add(
                b.auction, b.bidder, b.price, time(b.dateTime), Auctions.label(b.auction % Auctions.SIDE_ROWS)));
    }

    void calculation() {
        for (Bid b : events.bids) {
            int hour = time(b.dateTime).getHour();
            if (euros(b) > 1_000_000 && euros(b) < 50_000_000) {
                String part = hour >= 8 && hour <= 18 ? "day" : hour <= 6 || hour >= 20 ? "night" : "other";
                rows.add(
                        b.auction,
                        b.bidder,
                        euros(b),
                        part,
                        time(b.dateTime),
                        b.extra,
                        b.extra.chars().filter(c -> c == 'c').count());
            }
        }
    }

    void dailyStatistics() {
        events.bids.stream()
                .collect(groupingBy(b -> time(b.dateTime).toLocalDate()))
                .forEach((day, bids) -> {
                    List<Object> row = new ArrayList<>(List.of(day));
                    List<List<Bid>> ranges = byPrice(bids);
                    ranges.forEach(range -> row.add(range.size()));
                    for (ToLongFunction<Bid> counted : List.<ToLongFunction<Bid>>of(b -> b.bidder, b -> b.auction)) {
                        ranges.forEach(range -> row.add(
                                range.stream().mapToLong(counted).distinct().count()));
                    }
                    rows.add(row.toArray());
                });
    }

    void auctionStatistics() {
        events.bids.stream()
                .collect(groupingBy(
                        b -> List.<Object>of(b.auction, time(b.dateTime).toLocalDate())))
                .forEach((key, bids) -> {
                    List<Object> row = new ArrayList<>(key);
                    byPrice(bids).forEach(range -> row.add(range.size()));
                    LongSummaryStatistics prices =
                            bids.stream().mapToLong(b -> b.price).summaryStatistics();
                    row.addAll(List.of(prices.getMin(), prices.getMax(), average(bids.stream()), prices.getSum()));
                    rows.add(row.toArray());
                });
    }

    void lastBids() {
        events.bids.stream().collect(groupingBy(b -> List.of(b.auction, b.bidder))).values().stream()
                .map(bids -> Collections.max(
                        bids,
                        Comparator.<Bid>comparingLong(b -> b.dateTime.getMillis())
                                .thenComparingLong(b -> b.price)
                                .thenComparing(b -> b.extra)))
                .forEach(b -> rows.add(b.auction, b.bidder, b.price, time(b.dateTime), b.extra));
    }

    void topBids() {
        for (List<Bid> bids :
                events.bids.stream().collect(groupingBy(b -> b.auction)).values()) {
            List<Bid> best = bids.stream().sorted(BEST_FIRST).limit(10).toList();
            for (int place = 0; place < best.size(); place++) {
                Bid b = best.get(place);
                rows.add(b.auction, b.bidder, b.price, time(b.dateTime), b.extra, place + 1);
            }
        }
    }

    void expandedBids() {
        for (Bid b : events.bids) {
            Auction a = events.auctions.get(b.auction);
            if (a != null && a.category == 10) {
                rows.add(
                        b.auction,
                        b.bidder,
                        b.price,
                        time(b.dateTime),
                        b.extra,
                        a.itemName,
                        a.description,
                        a.initialBid,
                        a.reserve,
                        time(a.dateTime),
                        time(a.expires),
                        a.seller,
                        a.category,
                        a.extra);
            }
        }
    }

    /** The best bid that each auction got while it was open. */
    private List<Bid> winners() {
        return events.bids.stream()
                .filter(b -> events.auctions.containsKey(b.auction)
                        && !b.dateTime.isBefore(auction(b).dateTime)
                        && !b.dateTime.isAfter(auction(b).expires))
                .collect(groupingBy(b -> b.auction))
                .values()
                .stream()
                .map(bids -> Collections.min(bids, BEST_FIRST))
                .toList();
    }

    private Auction auction(Bid bid) {
        return requireNonNull(events.auctions.get(bid.auction));
    }

    /** All the bids, and then the low, middle and high ones. */
    private static List<List<Bid>> byPrice(List<Bid> bids) {
        return List.of(
                bids,
                between(bids, 0, 10_000),
                between(bids, 10_000, 1_000_000),
                between(bids, 1_000_000, Long.MAX_VALUE));
    }

    private static List<Bid> between(List<Bid> bids, long from, long to) {
        return bids.stream().filter(b -> b.price >= from && b.price < to).toList();
    }

    private static long average(Stream<Bid> bids) {
        LongSummaryStatistics prices = bids.mapToLong(b -> b.price).summaryStatistics();
        return prices.getSum() / prices.getCount();
    }

    private static double euros(Bid bid) {
        return bid.price * 908 / 1000.0;
    }

    private static long floor(long millis, long step) {
        return millis - millis % step;
    }
}
