package io.riffle.starter.api;

import java.util.concurrent.CompletionStage;

/** A running subscription. */
public interface Subscription extends AutoCloseable {
    /** Completes when the subscription is closed, or exceptionally with whatever else ended it. */
    CompletionStage<Void> ended();

    @Override
    void close();
}
