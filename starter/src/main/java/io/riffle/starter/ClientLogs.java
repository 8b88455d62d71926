package io.riffle.starter;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import io.riffle.kafka.KafkaCluster;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/**
 * Keeps Riffle's Kafka clients out of the application's log, in which each would list all its settings and every failed connection.
 * They share their loggers with the application's own clients, which are left alone, so a level would not do.
 */
final class ClientLogs extends TurboFilter implements AutoCloseable {
    /** What Riffle's clients log is dropped below the level of this logger, or below ERROR if it has none of its own. */
    private static final String THRESHOLD = "io.riffle.kafka.clients";

    private final LoggerContext logging;
    private final Logger threshold;

    private ClientLogs(LoggerContext logging) {
        this.logging = logging;
        this.threshold = logging.getLogger(THRESHOLD);
    }

    /** It does nothing unless the application logs through Logback. */
    static ClientLogs install() {
        ClientLogs filter = new ClientLogs(
                LoggerFactory.getILoggerFactory() instanceof LoggerContext logback ? logback : new LoggerContext());
        filter.start();
        filter.logging.addTurboFilter(filter);
        return filter;
    }

    @Override
    public FilterReply decide(
            @Nullable Marker marker,
            Logger logger,
            Level level,
            @Nullable String format,
            Object @Nullable [] arguments,
            @Nullable Throwable error) {
        boolean isDropped = format != null
                && level.isGreaterOrEqual(logger.getEffectiveLevel())
                && logger.getName().startsWith("org.apache.kafka.")
                && !level.isGreaterOrEqual(Objects.requireNonNullElse(threshold.getLevel(), Level.ERROR))
                && isOfRiffle(format);
        return isDropped ? FilterReply.DENY : FilterReply.NEUTRAL;
    }

    private static boolean isOfRiffle(String format) {
        return Thread.currentThread().getName().contains(KafkaCluster.CLIENT_MARK)
                || format.contains(KafkaCluster.CLIENT_MARK)
                || StackWalker.getInstance()
                        .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                                .anyMatch(name ->
                                        name.startsWith("io.riffle.kafka.") || name.startsWith("io.riffle.topology.")));
    }

    @Override
    public void close() {
        logging.getTurboFilterList().remove(this);
    }
}
