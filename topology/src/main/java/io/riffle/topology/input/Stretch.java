package io.riffle.topology.input;

import io.riffle.core.plan.Node;
import io.riffle.kafka.Block;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** The messages of a partition between two offsets. A small one is taken apart and decoded once, for all who read it. */
final class Stretch {
    private static final int MAX_SHARED_BYTES = 1 << 20;

    /** Some of the messages, and what they have been decoded to. */
    static final class Piece {
        final Messages messages;
        private final Map<Node.Source, Decoder.Decoded> decoded = new HashMap<>();

        Piece(Messages messages) {
            this.messages = messages;
        }

        synchronized Decoder.Decoded decode(Node.Source source, Function<Node.Source, Decoder> decoders) {
            return decoded.computeIfAbsent(
                    source, unused -> decoders.apply(source).decode(messages));
        }
    }

    private final Block block;
    private final long from;
    private final long until;
    private final boolean shared;
    private final List<Piece> pieces = new ArrayList<>();

    Stretch(Block block, long from, long until, boolean mayBeShared) {
        this.block = block;
        this.from = from;
        this.until = Math.min(until, block.to());
        this.shared = mayBeShared && block.batches().length <= MAX_SHARED_BYTES;
    }

    boolean isShared() {
        return shared;
    }

    boolean spans(long otherFrom, long otherUntil) {
        return from == otherFrom && until == otherUntil;
    }

    void forEach(Consumer<Piece> reader) {
        if (shared) {
            keptPieces().forEach(reader);
        } else {
            split(reader);
        }
    }

    private synchronized List<Piece> keptPieces() {
        if (pieces.isEmpty()) {
            List<Piece> all = new ArrayList<>();
            split(all::add);
            pieces.addAll(all);
        }
        return pieces;
    }

    private void split(Consumer<Piece> reader) {
        block.read(from, until, messages -> reader.accept(new Piece(messages)));
    }
}
