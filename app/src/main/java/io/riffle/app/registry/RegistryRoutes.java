package io.riffle.app.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.registry.Registry;
import io.riffle.starter.rest.KnownParameters.Ignores;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import tools.jackson.databind.JsonNode;

/**
 * The part of Confluent's Schema Registry API that serializers use, and what it takes to mend a subject. The parameters
 * that routes ignore ask for what this registry always does or does not have: it compares schemas in a normal form, gives them as they were written or serialized, always explains a conflict, and has neither contexts nor tags.
 */
@RestController
@RequestMapping("/registry")
class RegistryRoutes {
    private static final MediaType JSON = MediaType.valueOf("application/vnd.schemaregistry.v1+json");
    private static final String ALL_CONTEXTS = ":*:";

    /** Clients send their whole object for a schema, also the parts that only describe it or that a registry fills in. */
    @JsonIgnoreProperties({"subject", "version", "id", "guid", "metadata", "propagateSchemaTags"})
    record Sent(
            @Nullable String schema,
            @Nullable String schemaType,
            @Nullable List<SentReference> references,
            @Nullable JsonNode ruleSet) {
        SchemaText text() {
            if (ruleSet != null && ruleSet.valueStream().anyMatch(rules -> !rules.isEmpty())) {
                throw new RegistryException(
                        RegistryException.INVALID_SCHEMA,
                        "This registry keeps no rules, so clients would not apply them");
            }
            String type = Objects.requireNonNullElse(schemaType, Registry.Registered.AVRO);
            if (schema == null || schema.isBlank() || !SchemaText.TYPES.contains(type)) {
                throw new RegistryException(
                        RegistryException.INVALID_SCHEMA,
                        "The request needs a schema, whose schemaType is one of " + SchemaText.TYPES);
            }
            return new SchemaText(
                    type,
                    schema,
                    Stream.ofNullable(references)
                            .flatMap(List::stream)
                            .map(SentReference::checked)
                            .toList());
        }
    }

    record SentReference(
            @Nullable String name,
            @Nullable String subject,
            @Nullable Integer version) {
        static SchemaText.Reference checked(@Nullable SentReference sent) {
            if (sent == null || sent.name == null || sent.subject == null || sent.version == null) {
                throw new RegistryException(
                        RegistryException.INVALID_SCHEMA, "A reference needs a name, a subject and a version");
            }
            return new SchemaText.Reference(sent.name, sent.subject, sent.version);
        }
    }

    /** Confluent leaves out the type of an Avro schema, and references where there are none. */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    record Shown(
            @Nullable String subject,
            @Nullable Integer version,
            @Nullable Integer id,
            UUID guid,
            @Nullable String schemaType,
            String schema,
            List<SchemaText.Reference> references) {
        Shown in(Version known) {
            return new Shown(known.subject(), known.number(), known.id(), guid, schemaType, schema, references);
        }
    }

    record Level(@Nullable String compatibility) {}

    private final EmbeddedRegistry registry;

    RegistryRoutes(EmbeddedRegistry registry) {
        this.registry = registry;
    }

    private Shown shown(SchemaText text, String format) {
        return new Shown(
                null,
                null,
                null,
                text.guid(),
                text.isAvro() ? null : text.type(),
                registry.inFormat(text, format).schema(),
                text.references());
    }

    private Shown shown(Version version, String format) {
        return shown(version.text(), format).in(version);
    }

    @GetMapping({"", "/"})
    Map<String, String> root() {
        return Map.of();
    }

    @GetMapping("/schemas/types")
    List<String> types() {
        return SchemaText.TYPES;
    }

    @GetMapping("/schemas/ids/{id}")
    @Ignores({"subject", "referenceFormat", "reference_format", "findTags", "fetchMaxId"})
    Shown schema(@PathVariable int id, @RequestParam(defaultValue = "") String format) {
        return shown(registry.schema(id), format);
    }

    @GetMapping("/schemas/guids/{guid}")
    Shown schemaOfGuid(@PathVariable UUID guid, @RequestParam(defaultValue = "") String format) {
        return shown(registry.schema(guid), format);
    }

    @GetMapping("/schemas/ids/{id}/schema")
    @Ignores({"subject"})
    ResponseEntity<byte[]> schemaText(@PathVariable int id, @RequestParam(defaultValue = "") String format) {
        return raw(registry.inFormat(registry.schema(id), format));
    }

    /** The Python client has its own spelling for two of the parameters. */
    @GetMapping("/subjects")
    List<String> subjects(
            @RequestParam(defaultValue = "") String subjectPrefix,
            @RequestParam(name = "subject", defaultValue = "") String pythonPrefix,
            @RequestParam(defaultValue = "false") boolean deleted,
            @RequestParam(defaultValue = "false") boolean deletedOnly,
            @RequestParam(name = "deleted_only", defaultValue = "false") boolean pythonDeletedOnly,
            @RequestParam(defaultValue = "0") int offset,
            @RequestParam(defaultValue = "-1") int limit) {
        Subjects subjects = registry.subjects();
        boolean onlyDeleted = deletedOnly || pythonDeletedOnly;
        String prefix = subjectPrefix.equals(ALL_CONTEXTS) ? "" : subjectPrefix;
        return page(
                subjects.names().stream()
                        .filter(name -> name.startsWith(prefix) && name.startsWith(pythonPrefix))
                        .filter(name -> subjects.live(name).isEmpty() ? deleted || onlyDeleted : !onlyDeleted),
                offset,
                limit);
    }

    @GetMapping("/subjects/{subject}/versions")
    List<Integer> versions(
            @PathVariable String subject,
            @RequestParam(defaultValue = "false") boolean deleted,
            @RequestParam(defaultValue = "false") boolean deletedOnly,
            @RequestParam(name = "deleted_only", defaultValue = "false") boolean pythonDeletedOnly,
            @RequestParam(defaultValue = "0") int offset,
            @RequestParam(defaultValue = "-1") int limit) {
        boolean onlyDeleted = deletedOnly || pythonDeletedOnly;
        return page(
                versions(registry.subjects(), subject, deleted || onlyDeleted).stream()
                        .filter(version -> version.deleted() || !onlyDeleted)
                        .map(Version::number),
                offset,
                limit);
    }

    /** A negative limit is none. */
    private static <T> List<T> page(Stream<T> all, int offset, int limit) {
        return all.skip(Math.max(0, offset))
                .limit(limit < 0 ? Long.MAX_VALUE : limit)
                .toList();
    }

    @GetMapping("/subjects/{subject}/versions/{version}")
    @Ignores({"referenceFormat", "findTags"})
    Shown version(
            @PathVariable String subject,
            @PathVariable String version,
            @RequestParam(defaultValue = "false") boolean deleted,
            @RequestParam(defaultValue = "") String format) {
        return shown(pick(versions(registry.subjects(), subject, deleted), version), format);
    }

    @GetMapping("/subjects/{subject}/versions/{version}/schema")
    ResponseEntity<byte[]> versionText(
            @PathVariable String subject,
            @PathVariable String version,
            @RequestParam(defaultValue = "false") boolean deleted,
            @RequestParam(defaultValue = "") String format) {
        return raw(registry.inFormat(
                pick(versions(registry.subjects(), subject, deleted), version).text(), format));
    }

    @PostMapping("/subjects/{subject}/versions")
    @Ignores({"normalize"})
    Shown register(
            @PathVariable String subject, @RequestParam(defaultValue = "") String format, @RequestBody Sent sent) {
        return shown(registry.register(subject, sent.text()), format);
    }

    @PostMapping("/subjects/{subject}")
    @Ignores({"normalize"})
    Shown lookUp(
            @PathVariable String subject,
            @RequestParam(defaultValue = "false") boolean deleted,
            @RequestParam(defaultValue = "") String format,
            @RequestBody Sent sent) {
        return shown(
                registry.lookUp(versions(registry.subjects(), subject, deleted), sent.text())
                        .orElseThrow(
                                () -> new RegistryException(RegistryException.SCHEMA_NOT_FOUND, "Schema not found")),
                format);
    }

    @DeleteMapping("/subjects/{subject}")
    List<Integer> deleteSubject(@PathVariable String subject, @RequestParam(defaultValue = "false") boolean permanent) {
        return registry.delete(subjects -> versions(subjects, subject, permanent));
    }

    @DeleteMapping("/subjects/{subject}/versions/{version}")
    int deleteVersion(
            @PathVariable String subject,
            @PathVariable String version,
            @RequestParam(defaultValue = "false") boolean permanent) {
        return registry.delete(subjects -> List.of(pick(versions(subjects, subject, permanent), version)))
                .get(0);
    }

    @PostMapping({"/compatibility/subjects/{subject}/versions", "/compatibility/subjects/{subject}/versions/{version}"})
    @Ignores({"normalize", "verbose"})
    Map<String, Object> compatibility(
            @PathVariable String subject, @PathVariable Optional<String> version, @RequestBody Sent sent) {
        Subjects subjects = registry.subjects();
        List<String> conflicts = version.isEmpty()
                        || (version.get().equals("latest")
                                && subjects.live(subject).isEmpty())
                ? registry.conflicts(subject, sent.text())
                : registry.conflicts(
                        subject, sent.text(), List.of(pick(versions(subjects, subject, false), version.get())));
        return Map.of("is_compatible", conflicts.isEmpty(), "messages", conflicts);
    }

    @GetMapping({"/config", "/config/{subject}"})
    Map<String, Compatibility> level(
            @PathVariable Optional<String> subject, @RequestParam(defaultValue = "false") boolean defaultToGlobal) {
        Subjects subjects = registry.subjects();
        if (subject.isPresent()
                && !defaultToGlobal
                && subjects.ownLevel(subject.get()).isEmpty()) {
            throw new RegistryException(
                    RegistryException.NO_SUBJECT_LEVEL,
                    "Subject '" + subject.get() + "' has no compatibility level of its own");
        }
        return Map.of("compatibilityLevel", subjects.level(subject.orElse(Subjects.GLOBAL)));
    }

    @PutMapping({"/config", "/config/{subject}"})
    Level setLevel(@PathVariable Optional<String> subject, @RequestBody Level sent) {
        Compatibility level = Compatibility.named(sent.compatibility());
        registry.setLevel(subject.orElse(Subjects.GLOBAL), level);
        return new Level(level.name());
    }

    @DeleteMapping("/config/{subject}")
    Map<String, Compatibility> unsetLevel(@PathVariable String subject) {
        Map<String, Compatibility> before = level(Optional.of(subject), false);
        registry.setLevel(subject, null);
        return before;
    }

    /** Serializers ask for newer parts of the API, and go on without them when they get this answer. */
    @RequestMapping("/**")
    void unknown(@RequestParam Map<String, String> anyParameters) {
        throw new RegistryException(RegistryException.NOT_FOUND, "HTTP 404 Not Found");
    }

    private static List<Version> versions(Subjects subjects, String subject, boolean withDeleted) {
        List<Version> versions = withDeleted ? subjects.all(subject) : subjects.live(subject);
        if (versions.isEmpty()) {
            throw new RegistryException(RegistryException.SUBJECT_NOT_FOUND, "Subject '" + subject + "' not found.");
        }
        return versions;
    }

    private static Version pick(List<Version> versions, String version) {
        if (version.equals("latest") || version.equals("-1")) {
            return versions.get(versions.size() - 1);
        }
        if (!version.matches("[1-9][0-9]{0,8}")) {
            throw new RegistryException(RegistryException.INVALID_VERSION, "A version is a number from 1, or 'latest'");
        }
        return versions.stream()
                .filter(each -> each.number() == Integer.parseInt(version))
                .findFirst()
                .orElseThrow(() -> new RegistryException(
                        RegistryException.VERSION_NOT_FOUND, "Version " + version + " not found."));
    }

    private static ResponseEntity<byte[]> raw(SchemaText text) {
        return ResponseEntity.ok().contentType(JSON).body(text.schema().getBytes(UTF_8));
    }

    @ExceptionHandler
    ResponseEntity<Map<String, Object>> refused(RegistryException error) {
        return ResponseEntity.status(error.status())
                .contentType(JSON)
                .body(Map.of("error_code", error.code(), "message", String.valueOf(error.getMessage())));
    }

    @ExceptionHandler
    ResponseEntity<Map<String, Object>> failed(SqlException error) {
        int code = error.state() == SqlState.PROTOCOL_VIOLATION
                ? HttpStatus.BAD_REQUEST.value()
                : RegistryException.STORE_ERROR;
        return refused(new RegistryException(code, error.detail()));
    }

    @ExceptionHandler({HttpMessageNotReadableException.class, MethodArgumentTypeMismatchException.class})
    ResponseEntity<Map<String, Object>> malformed() {
        return refused(new RegistryException(
                HttpStatus.BAD_REQUEST.value(), "The request's JSON or a parameter is malformed"));
    }
}
