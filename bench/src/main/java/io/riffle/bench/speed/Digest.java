package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import io.riffle.core.batch.Hashing;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/** A collection of rows, as their count and a sum of their hashes. */
final class Digest {
    private long rows;
    private long sum;

    /** What a topic of JSON objects comes to: each key's last message, and all that have no key. */
    static Digest ofTopic(Topics topics, String topic) {
        Digest digest = new Digest();
        Map<String, Long> latest = new HashMap<>();
        topics.read(topic, message -> {
            if (message.key() == null) {
                digest.addHash(hash(message.value()));
            } else {
                latest.compute(message.key(), (key, old) -> message.value() == null ? null : hash(message.value()));
            }
        });
        latest.values().forEach(digest::addHash);
        return digest;
    }

    private static long hash(String json) {
        return hash(JsonMapper.shared()
                .readTree(json)
                .valueStream()
                .map(value -> value.isNumber() ? (Object) value.asDouble() : value.asString())
                .toArray());
    }

    /** Numbers must be such that every engine can get them exactly, and count as their nearest double. */
    private static long hash(Object[] row) {
        long hash = 0;
        for (Object value : row) {
            long bits = value instanceof Number number
                    ? Double.doubleToLongBits(number.doubleValue() + 0.0)
                    : (value instanceof LocalDateTime time
                                    ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time)
                                    : value.toString())
                            .hashCode();
            hash = Hashing.combine(hash, bits);
        }
        return hash;
    }

    void add(Object... row) {
        addHash(hash(row));
    }

    private void addHash(long hash) {
        rows++;
        sum += hash;
    }

    long rows() {
        return rows;
    }

    @Override
    public String toString() {
        return rows + " rows with digest " + Long.toHexString(sum);
    }
}
