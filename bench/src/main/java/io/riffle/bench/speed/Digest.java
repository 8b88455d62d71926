package io.riffle.bench.speed;

import io.riffle.app.harness.Topics;
import io.riffle.core.batch.Hashing;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A collection of rows of numbers, as their count and a sum of their hashes. */
final class Digest {
    private long rows;
    private long sum;

    /** Numbers are below 2^53 and whole quarters, so that every engine can get them exactly. */
    static long hash(double... values) {
        long hash = 0;
        for (double value : values) {
            hash = Hashing.combine(hash, Double.doubleToLongBits(value + 0.0));
        }
        return hash;
    }

    /** What an upsert topic of JSON objects comes to. */
    static Digest ofTopic(Topics topics, String topic) {
        Map<String, Long> hashes = new HashMap<>();
        topics.read(
                topic,
                message -> hashes.compute(
                        message.key(),
                        (key, old) -> message.value() == null
                                ? null
                                : hash(JsonMapper.shared()
                                        .readTree(message.value())
                                        .valueStream()
                                        .mapToDouble(JsonNode::asDouble)
                                        .toArray())));
        Digest digest = new Digest();
        hashes.values().forEach(digest::addHash);
        return digest;
    }

    void add(double... row) {
        addHash(hash(row));
    }

    private void addHash(long hash) {
        rows++;
        sum += hash;
    }

    @Override
    public String toString() {
        return rows + " rows with digest " + Long.toHexString(sum);
    }
}
