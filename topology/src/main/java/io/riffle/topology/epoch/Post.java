package io.riffle.topology.epoch;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * What one bucket sends and receives. A bucket that has sent another a window of bytes stops until some are confirmed, so
 * that no view can fill the exchange topic ahead of the others' letters.
 */
final class Post {
    private final String view;
    private final int index;
    private final Progress progress;
    private final long windowBytes;
    private final Outbox outbox = new Outbox();
    private final List<Message> toSelf = new ArrayList<>();
    private boolean awaited;
    private boolean urgent;

    Post(String view, int index, Progress progress, long windowBytes) {
        this.view = view;
        this.index = index;
        this.progress = progress;
        this.windowBytes = windowBytes;
    }

    void send(int bucket, Message message) {
        if (bucket == index) {
            toSelf.add(message);
        } else {
            outbox.add(bucket, message);
            awaited |= !(message instanceof Message.Data);
        }
    }

    /** The messages of some letters, but for credits. */
    List<Message> open(List<Letter> letters) {
        List<Message> messages = new ArrayList<>();
        for (Letter letter : letters) {
            int from = letter.from();
            boolean counts = false;
            for (Message message : Message.decode(letter.body())) {
                if (message instanceof Message.Credit credit) {
                    progress.unconfirmed[from] -= credit.bytes();
                } else {
                    messages.add(message);
                    counts |= message instanceof Message.Data;
                }
            }
            if (counts && from != Letter.CLOCK) {
                progress.owed[from] += letter.body().length;
                if (progress.owed[from] >= windowBytes / 4) {
                    send(from, new Message.Credit(progress.owed[from]));
                    progress.owed[from] = 0;
                }
            }
        }
        return messages;
    }

    List<Message> takeOwn() {
        List<Message> messages = List.copyOf(toSelf);
        toSelf.clear();
        return messages;
    }

    boolean isStalled() {
        return LongStream.of(progress.unconfirmed).anyMatch(bytes -> bytes > windowBytes);
    }

    /** Has the transaction end soon, since somebody waits for what it holds. */
    void hurry() {
        urgent = true;
    }

    Bucket.Output flush() {
        List<Letter> letters = new ArrayList<>();
        outbox.flush((body, bucket) -> {
            Letter letter = new Letter(view, bucket, index, Message.encode(body));
            letters.add(letter);
            if (body.get(0) instanceof Message.Data) {
                progress.unconfirmed[bucket] += letter.body().length;
                awaited |= progress.unconfirmed[bucket] > windowBytes / 2;
            }
        });
        Bucket.Output output = new Bucket.Output(letters, awaited, urgent);
        awaited = false;
        urgent = false;
        return output;
    }
}
