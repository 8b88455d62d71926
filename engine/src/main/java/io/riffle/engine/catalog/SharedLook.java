package io.riffle.engine.catalog;

import io.riffle.core.time.Time;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets callers who come together share one question to Kafka. Each gets the answer to one that was asked after it came. */
final class SharedLook<T> {

    private final Time time;
    private final Supplier<T> question;
    private @Nullable CompletableFuture<T> next;
    private boolean isAsking;

    SharedLook(Time time, Supplier<T> question) {
        this.time = time;
        this.question = question;
    }

    T get() {
        CompletableFuture<T> answer;
        synchronized (this) {
            answer = next == null ? new CompletableFuture<>() : next;
            next = answer;
            while (isAsking && !answer.isDone()) {
                time.waitOn(this, Time.NEVER);
            }
            if (!answer.isDone()) {
                isAsking = true;
                next = null;
            }
        }
        return answer.isDone() ? shared(answer) : ask(answer);
    }

    /** The one who asked may have been interrupted, which is no failure of the others. */
    private T shared(CompletableFuture<T> answer) {
        return answer.isCompletedExceptionally() ? question.get() : answer.join();
    }

    private T ask(CompletableFuture<T> answer) {
        try {
            T value = question.get();
            answer.complete(value);
            return value;
        } finally {
            synchronized (this) {
                answer.cancel(false);
                isAsking = false;
                notifyAll();
            }
        }
    }
}
