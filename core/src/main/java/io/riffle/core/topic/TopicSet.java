package io.riffle.core.topic;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * Topics that a table reads as if they were one, whether or not they exist yet. Its name stands where a topic's would, and is none
 * that Kafka takes: {@code /orders-.+/} for all that match a pattern, and {@code orders?} for one that is awaited.
 */
public record TopicSet(String name) {
    public static TopicSet matching(String pattern) {
        try {
            Pattern.compile(pattern);
        } catch (PatternSyntaxException e) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "%s is no regular expression: %s", TextForm.quote(pattern), e.getDescription());
        }
        return new TopicSet("/" + pattern + "/");
    }

    public static TopicSet awaiting(String topic) {
        return new TopicSet(checkName(topic) + "?");
    }

    /** Throws unless a topic can have the name. */
    public static String checkName(String topic) {
        if (!topic.matches("(?![.]{1,2}$)[\\w.-]{1,249}")) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "%s is no name that Kafka takes for a topic", TextForm.quote(topic));
        }
        return topic;
    }

    /** Nothing for the name of a topic. */
    public static Optional<TopicSet> named(String name) {
        return isPattern(name) || name.endsWith("?") ? Optional.of(new TopicSet(name)) : Optional.empty();
    }

    /** Whether a table that reads under this name may read several topics. */
    public static boolean isPattern(String name) {
        return name.length() > 1 && name.startsWith("/") && name.endsWith("/");
    }

    /** Whether a table that reads under some name reads a topic. */
    public static boolean covers(String name, String topic) {
        return name.equals(topic)
                || named(name).filter(set -> set.members().test(topic)).isPresent();
    }

    /** The name of the one topic that is read under a name, awaited or not. */
    public static String plainName(String name) {
        return name.endsWith("?") ? name.substring(0, name.length() - 1) : name;
    }

    /** Says why what is read under a name has another id than it had. */
    public static String describeLoss(String name) {
        return named(name).isPresent()
                ? "a topic of " + name + " was deleted"
                : "topic \"" + name + "\" was deleted and made again";
    }

    /** Tells its topics from others. */
    public Predicate<String> members() {
        if (!isPattern(name)) {
            return plainName(name)::equals;
        }
        Pattern pattern = Pattern.compile(name.substring(1, name.length() - 1));
        return topic -> pattern.matcher(new Rationed(topic)).matches();
    }

    /** A topic's name that ends a match which backtracks without end. */
    private final class Rationed implements CharSequence {
        private final String topic;
        private int readsLeft = 1_000_000;

        Rationed(String topic) {
            this.topic = topic;
        }

        @Override
        public char charAt(int index) {
            if (readsLeft-- == 0) {
                throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                        "the pattern %s takes too long on topic \"%s\"", name, topic);
            }
            return topic.charAt(index);
        }

        @Override
        public int length() {
            return topic.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return topic.subSequence(start, end);
        }

        @Override
        public String toString() {
            return topic;
        }
    }
}
