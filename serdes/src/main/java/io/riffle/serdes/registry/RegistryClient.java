package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;

/**
 * A client for the REST API of Confluent's Schema Registry. An id names the same schema for ever, so what it has found
 * it keeps.
 */
public final class RegistryClient implements Registry {
    private static final int SUBJECT_NOT_FOUND = 40401;
    private static final int VERSION_NOT_FOUND = 40402;
    private static final int SCHEMA_NOT_FOUND = 40403;
    private static final int MAX_REFERENCE_DEPTH = 100;

    /** A call that ran out of time after this many unknown ids lets the next one go on from there. */
    private static final int MANY_UNKNOWN = 50;

    private record Reference(String subject, int version) {}

    private final RegistryConnection connection;
    private final Map<Integer, Registered> byId = new ConcurrentHashMap<>();
    private final Map<Reference, JsonNode> referenced = new ConcurrentHashMap<>();
    private final Set<Integer> unknownOfUnfinishedCalls = ConcurrentHashMap.newKeySet();

    public RegistryClient(RegistryConnection connection) {
        this.connection = connection;
    }

    @Override
    public Map<Integer, Registered> find(Set<Integer> ids) {
        long deadline = connection.deadline();
        Map<Integer, Registered> found = new HashMap<>();
        Set<Integer> unknown = new HashSet<>();
        try {
            for (int id : ids) {
                Optional<Registered> schema = Optional.ofNullable(byId.get(id))
                        .or(() -> unknownOfUnfinishedCalls.contains(id) ? Optional.empty() : fetch(id, deadline));
                schema.ifPresentOrElse(known -> found.put(id, known), () -> unknown.add(id));
            }
        } catch (SqlException e) {
            if (unknown.size() >= MANY_UNKNOWN) {
                unknownOfUnfinishedCalls.addAll(unknown);
            }
            throw e;
        }
        unknownOfUnfinishedCalls.removeAll(unknown);
        return found;
    }

    /** Only the registry's own code says that an id is unknown. A plain 404 may come from a wrong address or a proxy. */
    private Optional<Registered> fetch(int id, long deadline) {
        RegistryConnection.Answer answer = connection.send("/schemas/ids/" + id, null, deadline);
        return answer.errorCode() == SCHEMA_NOT_FOUND
                ? Optional.empty()
                : Optional.of(keep(id, answer.require("schema"), deadline));
    }

    @Override
    public Optional<Registered> latest(String subject) {
        long deadline = connection.deadline();
        RegistryConnection.Answer answer = connection.send(versions(subject) + "/latest", null, deadline);
        if (answer.errorCode() == SUBJECT_NOT_FOUND || answer.errorCode() == VERSION_NOT_FOUND) {
            return Optional.empty();
        }
        return Optional.of(keep(answer.require("id").path("id").asInt(0), answer.require("schema"), deadline));
    }

    @Override
    public int register(String subject, String avroSchema) {
        RegistryConnection.Answer answer =
                connection.send(versions(subject), Map.of("schema", avroSchema), connection.deadline());
        if (answer.status() == 409 || answer.status() == 422) {
            throw Registry.refusal(subject, answer.message());
        }
        return answer.require("id").path("id").asInt(0);
    }

    private Registered keep(int id, JsonNode schema, long deadline) {
        Map<Reference, String> dependencies = new LinkedHashMap<>();
        addDependencies(schema, dependencies, 0, deadline);
        Registered registered = new Registered(
                id,
                schema.path("schemaType").asString(Registered.AVRO),
                schema.path("schema").asString(""),
                List.copyOf(dependencies.values()));
        byId.put(id, registered);
        return registered;
    }

    private void addDependencies(JsonNode schema, Map<Reference, String> texts, int depth, long deadline) {
        if (depth > MAX_REFERENCE_DEPTH) {
            throw connection.unavailable("its schemas refer to each other in a circle");
        }
        for (JsonNode named : schema.path("references")) {
            Reference reference = new Reference(
                    named.path("subject").asString(""), named.path("version").asInt(-1));
            if (!texts.containsKey(reference)) {
                JsonNode dependency = referenced.get(reference);
                if (dependency == null) {
                    String path = versions(reference.subject()) + "/" + reference.version() + "?deleted=true";
                    dependency = connection.send(path, null, deadline).require("schema");
                    referenced.put(reference, dependency);
                }
                addDependencies(dependency, texts, depth + 1, deadline);
                texts.put(reference, dependency.path("schema").asString(""));
            }
        }
    }

    private static String versions(String subject) {
        return "/subjects/" + URLEncoder.encode(subject, UTF_8).replace("+", "%20") + "/versions";
    }
}
