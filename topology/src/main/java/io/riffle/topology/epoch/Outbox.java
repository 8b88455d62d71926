package io.riffle.topology.epoch;

import io.riffle.core.batch.Batch;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;

/** What a bucket sends during one slice, gathered by destination into as few letters as their size limit allows. */
final class Outbox {

    private static final int MAX_ROWS = 1 << 17;

    private final Map<Integer, List<Message>> byBucket = new TreeMap<>();

    void add(int bucket, Message message) {
        byBucket.computeIfAbsent(bucket, unused -> new ArrayList<>()).add(message);
    }

    /** Gives each body with its destination. */
    void flush(ObjIntConsumer<List<Message>> send) {
        byBucket.forEach((bucket, messages) -> {
            List<Message> body = new ArrayList<>();
            long bytes = 0;
            for (Message message : cutToSize(joinData(messages))) {
                long size = 32
                        + (message instanceof Message.Data data ? data.batch().bytes() : 0);
                if (!body.isEmpty() && bytes + size > Letter.MAX_BYTES) {
                    send.accept(List.copyOf(body), bucket);
                    body.clear();
                    bytes = 0;
                }
                body.add(message);
                bytes += size;
            }
            send.accept(List.copyOf(body), bucket);
        });
        byBucket.clear();
    }

    /** Joins the rows of each exchange and epoch, and puts them first. Rows may come early, but never after their seal. */
    static List<Message> joinData(List<Message> messages) {
        record Stream(int exchange, long epoch) {}
        Map<Stream, List<Batch>> rows = new LinkedHashMap<>();
        List<Message> others = new ArrayList<>();
        for (Message message : messages) {
            if (message instanceof Message.Data data) {
                rows.computeIfAbsent(new Stream(data.exchange(), data.epoch()), unused -> new ArrayList<>())
                        .add(data.batch());
            } else {
                others.add(message);
            }
        }
        List<Message> joined = new ArrayList<>();
        rows.forEach((stream, batches) ->
                joined.add(new Message.Data(stream.exchange(), stream.epoch(), Batch.concat(batches))));
        joined.addAll(others);
        return joined;
    }

    private static List<Message> cutToSize(List<Message> messages) {
        List<Message> pieces = new ArrayList<>();
        for (Message message : messages) {
            if (message instanceof Message.Data data) {
                for (Batch piece : data.batch().split(MAX_ROWS, Letter.MAX_BYTES)) {
                    pieces.add(new Message.Data(data.exchange(), data.epoch(), piece));
                }
            } else {
                pieces.add(message);
            }
        }
        return pieces;
    }
}
