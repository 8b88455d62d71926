package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * A client for the REST API of Confluent's Schema Registry. An id names the same schema for ever, so what it has found
 * it keeps.
 */
public final class RegistryClient implements Registry {
    private static final int SUBJECT_NOT_FOUND = 40401;
    private static final int VERSION_NOT_FOUND = 40402;
    private static final int SCHEMA_NOT_FOUND = 40403;
    private static final int MAX_REFERENCES = 1000;
    private static final Pattern CONTEXT = Pattern.compile(":\\.[^:]*+:");

    /** A call that ran out of time after this many unknown ids lets the next one go on from there. */
    private static final int MANY_UNKNOWN = 50;

    private record Reference(String subject, int version) {}

    private final RegistryConnection connection;
    private final Map<SchemaId, Registered> byId = new ConcurrentHashMap<>();
    private final Map<Reference, JsonNode> referenced = new ConcurrentHashMap<>();
    private final Set<SchemaId> unknownOfUnfinishedCalls = ConcurrentHashMap.newKeySet();

    public RegistryClient(RegistryConnection connection) {
        this.connection = connection;
    }

    @Override
    public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
        long deadline = connection.deadline();
        Map<SchemaId, Registered> found = new HashMap<>();
        Set<SchemaId> unknown = new HashSet<>();
        try {
            for (SchemaId id : ids) {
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
    private Optional<Registered> fetch(SchemaId id, long deadline) {
        String path =
                id.guid() == null ? "/schemas/ids/" + id + "?subject=" + escaped(id.subject()) : "/schemas/guids/" + id;
        RegistryConnection.Answer answer = connection.send(path, null, deadline);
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
        return Optional.of(keep(
                SchemaId.of(subject, answer.require("id").path("id").asInt(0)), answer.require("schema"), deadline));
    }

    @Override
    public int register(String subject, String type, String text) {
        RegistryConnection.Answer answer = connection.send(
                versions(subject),
                type.equals(Registered.AVRO) ? Map.of("schema", text) : Map.of("schema", text, "schemaType", type),
                connection.deadline());
        if (answer.status() == 409 || answer.status() == 422) {
            throw Registry.refusal(subject, answer.message());
        }
        return answer.require("id").path("id").asInt(0);
    }

    private Registered keep(SchemaId id, JsonNode schema, long deadline) {
        List<Dependency> dependencies = new ArrayList<>();
        addDependencies(schema, new HashSet<>(), dependencies, deadline);
        Registered registered = new Registered(
                schema.path("id").asInt(id.number()),
                schema.path("schemaType").asString(Registered.AVRO),
                schema.path("schema").asString(""),
                List.copyOf(dependencies));
        byId.put(id, registered);
        return registered;
    }

    /** A reference that names no context is in that of the schema which has it. */
    private void addDependencies(JsonNode schema, Set<String> names, List<Dependency> found, long deadline) {
        Matcher context = CONTEXT.matcher(schema.path("subject").asString(""));
        String prefix = context.lookingAt() ? context.group() : "";
        for (JsonNode named : schema.path("references")) {
            String subject = named.path("subject").asString("");
            String name = named.path("name").asString(subject);
            if (!names.add(name)) {
                continue;
            }
            if (names.size() > MAX_REFERENCES) {
                throw connection.unavailable("a schema refers to more than " + MAX_REFERENCES + " others");
            }
            Reference reference = new Reference(
                    CONTEXT.matcher(subject).lookingAt() ? subject : prefix + subject,
                    named.path("version").asInt(-1));
            JsonNode dependency = referenced.get(reference);
            if (dependency == null) {
                String path = versions(reference.subject()) + "/" + reference.version() + "?deleted=true";
                dependency = connection.send(path, null, deadline).require("schema");
                referenced.put(reference, dependency);
            }
            addDependencies(dependency, names, found, deadline);
            found.add(new Dependency(name, dependency.path("schema").asString("")));
        }
    }

    private static String versions(String subject) {
        return "/subjects/" + escaped(subject) + "/versions";
    }

    private static String escaped(String subject) {
        return URLEncoder.encode(subject, UTF_8).replace("+", "%20");
    }
}
