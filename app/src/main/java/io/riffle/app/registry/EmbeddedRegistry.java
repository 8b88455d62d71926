package io.riffle.app.registry;

import com.google.protobuf.Descriptors.FileDescriptor;
import io.riffle.core.error.SqlException;
import io.riffle.serdes.avro.AvroSchemas;
import io.riffle.serdes.protobuf.ProtoFiles;
import io.riffle.serdes.protobuf.ProtobufCompatibility;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** The registry's rules. The engine calls it directly, and clients through {@link RegistryRoutes}. */
final class EmbeddedRegistry implements Registry, AutoCloseable {
    private static final int MAX_SCHEMA_CHARS = 1 << 20;

    private final SchemaLog log;

    /** For each id, what is the same for all spellings of its schema. */
    private final Map<Integer, Object> meanings = new ConcurrentHashMap<>();

    EmbeddedRegistry(SchemaLog log) {
        this.log = log;
    }

    @Override
    public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
        Subjects subjects =
                ids.stream().allMatch(id -> number(id, log.known()).isPresent()) ? log.known() : log.current();
        Map<SchemaId, Registered> found = new HashMap<>();
        ids.forEach(id -> number(id, subjects)
                .ifPresent(number ->
                        found.put(id, registered(number, subjects.schema(number).orElseThrow()))));
        return found;
    }

    private static Optional<Integer> number(SchemaId id, Subjects subjects) {
        return id.guid() == null ? subjects.schema(id.number()).map(text -> id.number()) : subjects.idOf(id.guid());
    }

    @Override
    public Optional<Registered> latest(String subject) {
        return log.current().live(subject).stream()
                .reduce((earlier, later) -> later)
                .map(version -> registered(version.id(), version.text()));
    }

    private Registered registered(int id, SchemaText text) {
        return new Registered(id, text.type(), text.schema(), log.known().dependencies(text));
    }

    @Override
    public int register(String subject, String type, String text) {
        try {
            return register(subject, new SchemaText(type, text, List.of())).id();
        } catch (RegistryException e) {
            throw Registry.refusal(subject, String.valueOf(e.getMessage()));
        }
    }

    Subjects subjects() {
        return log.current();
    }

    SchemaText schema(int id) {
        return log.known()
                .schema(id)
                .or(() -> log.current().schema(id))
                .orElseThrow(
                        () -> new RegistryException(RegistryException.SCHEMA_NOT_FOUND, "Schema " + id + " not found"));
    }

    SchemaText schema(UUID guid) {
        return schema(log.known()
                .idOf(guid)
                .or(() -> log.current().idOf(guid))
                .orElseThrow(() ->
                        new RegistryException(RegistryException.SCHEMA_NOT_FOUND, "Schema " + guid + " not found")));
    }

    /** A schema in a client's {@code format}. Those of Protobuf other than Java's ask for {@code serialized}, and cannot parse text. */
    SchemaText inFormat(SchemaText text, String format) {
        if (!format.equalsIgnoreCase("serialized") || !text.isProtobuf()) {
            return text;
        }
        return new SchemaText(text.type(), parsed(text, ProtoFiles::serialized), text.references());
    }

    /** The version of a subject that has this schema. */
    private Optional<Version> lookUp(String subject, SchemaText text) {
        return lookUp(log.current().live(subject), text);
    }

    /** The last of some versions that has this schema. */
    Optional<Version> lookUp(List<Version> versions, SchemaText text) {
        Object meaning = meaning(text);
        return versions.stream()
                .filter(version -> meaning(version.id(), version.text()).equals(meaning))
                .reduce((earlier, later) -> later);
    }

    /** The same schema gets the same id in every subject. Most calls find it there, and those need not take turns. */
    Version register(String subject, SchemaText text) {
        return lookUp(subject, text)
                .orElseGet(() -> log.exclusively(() -> lookUp(subject, text).orElseGet(() -> add(subject, text))));
    }

    private Version add(String subject, SchemaText text) {
        Subjects subjects = log.known();
        List<String> conflicts = conflicts(subject, text);
        if (!conflicts.isEmpty()) {
            throw new RegistryException(
                    RegistryException.INCOMPATIBLE,
                    "The schema is incompatible with subject '" + subject + "', which is " + subjects.level(subject)
                            + ": " + String.join("; ", conflicts));
        }
        Object meaning = meaning(text);
        Optional<Map.Entry<Integer, SchemaText>> same = subjects.schemas().entrySet().stream()
                .filter(known -> meaning(known.getKey(), known.getValue()).equals(meaning))
                .findFirst();
        Version version = new Version(
                subject,
                subjects.all(subject).size() + 1,
                same.map(Map.Entry::getKey).orElseGet(subjects::nextId),
                same.map(Map.Entry::getValue).orElse(text),
                false);
        log.commit(List.of(SchemaLog.Change.of(version)));
        return version;
    }

    /** Why a schema could not be a subject's next. */
    List<String> conflicts(String subject, SchemaText text) {
        List<Version> live = log.known().live(subject);
        boolean all = live.isEmpty() || log.known().level(subject).isTransitive();
        return conflicts(subject, text, all ? live : live.subList(live.size() - 1, live.size()));
    }

    /** JSON Schemas are not compared. */
    List<String> conflicts(String subject, SchemaText text, List<Version> earlier) {
        Compatibility level = log.known().level(subject);
        FileDescriptor descriptor = text.isProtobuf() ? parsed(text, ProtoFiles::parse) : null;
        List<String> conflicts = new ArrayList<>();
        for (Version version : earlier) {
            if (text.isAvro() && version.text().isAvro()) {
                conflicts.addAll(
                        level.conflicts(avro(text), avro(version.text()), version.number(), Compatibility::ofAvro));
            } else if (descriptor != null && version.text().isProtobuf() && level != Compatibility.NONE) {
                conflicts.addAll(level.conflicts(
                        descriptor,
                        parsed(version.text(), ProtoFiles::parse),
                        version.number(),
                        ProtobufCompatibility::conflicts));
            } else if (level != Compatibility.NONE
                    && !text.type().equals(version.text().type())) {
                conflicts.add("version " + version.number() + " is of type "
                        + version.text().type());
            }
        }
        return conflicts;
    }

    /** Deletes the versions that a choice picks from the current state, and returns their numbers. */
    List<Integer> delete(Function<Subjects, List<Version>> choice) {
        return log.exclusively(() -> {
            List<Version> chosen = choice.apply(log.known());
            log.commit(chosen.stream()
                    .map(version -> SchemaLog.Change.of(version.asDeleted()))
                    .toList());
            return chosen.stream().map(Version::number).toList();
        });
    }

    void setLevel(String subject, @Nullable Compatibility level) {
        log.exclusively(() -> {
            log.commit(List.of(SchemaLog.Change.ofLevel(subject, level)));
            return subject;
        });
    }

    private Object meaning(int id, SchemaText text) {
        return meanings.computeIfAbsent(id, unused -> meaning(text));
    }

    /** Throws for a schema that is not valid. */
    private Object meaning(SchemaText text) {
        if (text.schema().length() > MAX_SCHEMA_CHARS) {
            throw new RegistryException(
                    RegistryException.INVALID_SCHEMA, "A schema may have at most " + MAX_SCHEMA_CHARS + " characters");
        }
        try {
            Object body = text.isProtobuf()
                    ? text.schema()
                    : JsonMapper.shared().readTree(text.isAvro() ? avro(text).toString() : text.schema());
            return List.of(text.type(), body, text.references(), log.known().dependencies(text));
        } catch (JacksonException e) {
            throw new RegistryException(
                    RegistryException.INVALID_SCHEMA, "The schema is not JSON: " + e.getOriginalMessage());
        }
    }

    private Schema avro(SchemaText text) {
        return parsed(text, AvroSchemas::parse);
    }

    private <T> T parsed(SchemaText text, BiFunction<String, List<Dependency>, T> parser) {
        try {
            return parser.apply(text.schema(), log.known().dependencies(text));
        } catch (SqlException e) {
            throw new RegistryException(RegistryException.INVALID_SCHEMA, e.detail());
        }
    }

    @Override
    public void close() {
        log.close();
    }
}
