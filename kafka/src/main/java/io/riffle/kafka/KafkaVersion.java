package io.riffle.kafka;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;

/** A release line of Kafka's libraries. An application that embeds Riffle brings its own. */
public record KafkaVersion(int major, int minor) {
    private static final Pattern LINE = Pattern.compile("(\\d+)\\.(\\d+)");

    public static final KafkaVersion CLIENTS = in("/kafka/kafka-version.properties");
    public static final KafkaVersion STREAMS = in("/kafka/kafka-streams-version.properties");

    /** The one line whose internal classes Riffle is built and tested against. With any other it keeps to the public API. */
    private static final KafkaVersion TESTED = new KafkaVersion(4, 4);

    /** Whether the clients may be {@linkplain ClientTap tapped}. */
    static boolean hasKnownInternals() {
        return CLIENTS.equals(TESTED);
    }

    private static KafkaVersion in(String resource) {
        try (InputStream in = KafkaException.class.getResourceAsStream(resource)) {
            Properties properties = new Properties();
            if (in != null) {
                properties.load(in);
            }
            return of(properties.getProperty("version", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It is 0.0 if the text names none. Confluent's builds of Kafka 4.1 are called 8.1.0-ccs or 8.1.0-ce, and so on. */
    static KafkaVersion of(String text) {
        Matcher line = LINE.matcher(text);
        if (!line.lookingAt()) {
            return new KafkaVersion(0, 0);
        }
        int ahead = text.matches(".*-(ccs|ce)") ? 4 : 0;
        return new KafkaVersion(Integer.parseInt(line.group(1)) - ahead, Integer.parseInt(line.group(2)));
    }

    public boolean isAtLeast(int leastMajor, int leastMinor) {
        return major > leastMajor || (major == leastMajor && minor >= leastMinor);
    }

    @Override
    public String toString() {
        return major + "." + minor;
    }
}
