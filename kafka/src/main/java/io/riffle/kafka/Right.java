package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.AuthorizationException;

/** What an ACL must allow. Kafka's own refusals name neither the operation nor, for the most part, the resource. */
enum Right {
    DESCRIBE_TOPIC("Describe on topic"),
    CREATE_TOPIC("Create on topic"),
    DELETE_TOPIC("Delete on topic"),
    READ_TOPIC("Read on topic"),
    WRITE_TOPIC("Write on topic"),
    READ_GROUP("Read on group"),
    WRITE_TRANSACTIONS("Write on transactional id");

    private final String words;

    Right(String words) {
        this.words = words;
    }

    SqlException isMissing(String resource, Throwable refusal) {
        return SqlState.CONNECTION_FAILURE
                .error("Kafka: Riffle's account needs %s \"%s\"", words, resource)
                .causedBy(refusal);
    }

    /** Makes a request, and names this right if it is refused. */
    <T> T using(String resource, Supplier<T> request) {
        try {
            return request.get();
        } catch (SqlException e) {
            throw e.getCause() instanceof AuthorizationException refusal ? isMissing(resource, refusal) : e;
        }
    }
}
