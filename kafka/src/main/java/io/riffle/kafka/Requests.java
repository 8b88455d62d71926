package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Waits for what Kafka's clients were asked, and puts their failures into words for users. */
public final class Requests {
    private Requests() {}

    public static <T> T get(Future<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw failure(requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(e);
        }
    }

    /** The result, or nothing if the request failed in one of the expected ways. */
    static <T> Optional<T> attempt(KafkaFuture<T> future, Class<?>... expected) {
        try {
            return Optional.ofNullable(get(future));
        } catch (SqlException e) {
            if (Arrays.stream(expected).anyMatch(kind -> kind.isInstance(e.getCause()))) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** A client wraps what a broker has said in exceptions of its own, which say less. */
    public static SqlException failure(Throwable error) {
        Throwable cause = error;
        while (!(cause instanceof ApiException) && cause.getCause() instanceof KafkaException inner) {
            cause = inner;
        }
        String advice = cause instanceof InvalidTimestampException
                ? ". The timestamp is too far from the broker's clock. Unless this instance's clock is wrong, raise the topic's"
                        + " message.timestamp.after.max.ms or message.timestamp.before.max.ms"
                : cause instanceof UnsupportedVersionException ? ". Riffle needs brokers of Kafka 3.0 or later" : "";
        return SqlState.CONNECTION_FAILURE
                .error("Kafka: %s%s", Objects.requireNonNullElse(cause.getMessage(), cause.toString()), advice)
                .causedBy(cause);
    }

    /** A producer whose account may write no topic at all is refused before it has named one. */
    static SqlException writeFailure(Throwable error, String topic) {
        SqlException failure = failure(error);
        return failure.getCause() instanceof AuthorizationException refusal
                ? Right.WRITE_TOPIC.isMissing(topic, refusal)
                : failure;
    }

    /** The same for a transaction, which may write several topics. */
    static SqlException writeFailure(Throwable error) {
        SqlException failure = failure(error);
        return failure.getCause() instanceof TopicAuthorizationException refusal
                ? Right.WRITE_TOPIC.isMissing(String.join(", ", refusal.unauthorizedTopics()), refusal)
                : failure;
    }
}
