package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates topics on clusters that have rules of their own. The settings that decide which messages a topic keeps are needed, and all
 * others are wishes. A refusal does not say in any fixed form which setting it is for, so ever fewer wishes are tried.
 */
final class TopicMaker {
    private static final Logger LOG = LoggerFactory.getLogger(TopicMaker.class);
    private static final Set<String> NEEDED = Set.of(
            TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.RETENTION_MS_CONFIG, TopicConfig.RETENTION_BYTES_CONFIG);
    private static final Set<Class<?>> REFUSALS =
            Set.of(PolicyViolationException.class, InvalidConfigurationException.class, InvalidRequestException.class);

    /** The wishes without which a topic was made before. */
    private final Set<Map.Entry<String, String>> refused = ConcurrentHashMap.newKeySet();

    void create(Admin admin, NewTopic topic, Map<String, String> config) {
        List<List<Map.Entry<String, String>>> omissions = omissions(config);
        for (int attempt = 0; ; attempt++) {
            Map<String, String> asked = new HashMap<>(config);
            asked.entrySet().removeAll(omissions.get(attempt));
            try {
                Right.CREATE_TOPIC.using(
                        topic.name(),
                        () -> Requests.attempt(
                                admin.createTopics(List.of(topic.configs(asked)))
                                        .all(),
                                TopicExistsException.class));
                if (refused.addAll(omissions.get(attempt))) {
                    LOG.info("Topics get the cluster's own settings in place of {}", omissions.get(attempt));
                }
                return;
            } catch (SqlException e) {
                Throwable cause = e.getCause();
                if (cause == null || !REFUSALS.contains(cause.getClass()) || attempt + 1 == omissions.size()) {
                    throw e.within("cannot create topic \"" + topic.name() + "\"");
                }
            }
        }
    }

    /** All sets of wishes that could be left out, the likeliest first. */
    private List<List<Map.Entry<String, String>>> omissions(Map<String, String> config) {
        List<Map.Entry<String, String>> wishes = config.entrySet().stream()
                .filter(setting -> !NEEDED.contains(setting.getKey()))
                .map(Map.Entry::copyOf)
                .sorted(Map.Entry.<String, String>comparingByKey().reversed())
                .toList();
        return IntStream.range(0, 1 << wishes.size())
                .mapToObj(chosen -> IntStream.range(0, wishes.size())
                        .filter(wish -> (chosen >> wish & 1) != 0)
                        .mapToObj(wishes::get)
                        .toList())
                .sorted(Comparator.comparingLong(omitted -> wishes.stream()
                        .filter(wish -> omitted.contains(wish) != refused.contains(wish))
                        .count()))
                .toList();
    }
}
