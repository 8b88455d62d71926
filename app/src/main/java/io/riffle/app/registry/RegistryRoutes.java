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
 * that routes ignore ask for what this registry always does or does not have: it compares schemas in a normal form, gives
 * them as they were written, always explains a conflict, and has neither contexts nor tags.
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
            @Nullable String schemaType,
            String schema,
            List<SchemaText.Reference> references) {
        static Shown of(SchemaText text) {
            return new Shown(null, null, null, text.isAvro() ? null : text.type(), text.schema(), text.references());
        }

        static Shown of(Version version) {
            Shown text = of(version.text());
            return new Shown(
                    version.subject(), version.number(), version.id(), text.schemaType, text.schema, text.references);
        }
    }

    record Level(@Nullable String compatibility) {}

    private final EmbeddedRegistry registry;

    RegistryRoutes(EmbeddedRegistry registry) {
        this.registry = registry;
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
    @Ignores({"subject", "format", "referenceFormat", "reference_format", "findTags", "fetchMaxId"})
    Shown schema(@PathVariable int id) {
        return Shown.of(registry.schema(id));
    }

    @GetMapping("/schemas/ids/{id}/schema")
    @Ignores({"subject", "format"})
    ResponseEntity<byte[]> schemaText(@PathVariable int id) {
        return raw(registry.schema(id));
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
    @Ignores({"format", "referenceFormat", "findTags"})
    Shown version(
            @PathVariable String subject,
            @PathVariable String version,
            @RequestParam(defaultValue = "false") boolean deleted) {
        return Shown.of(pick(versions(registry.subjects(), subject, deleted), version));
    }

    @GetMapping("/subjects/{subject}/versions/{version}/schema")
    @Ignores({"format"})
    ResponseEntity<byte[]> versionText(
            @PathVariable String subject,
            @PathVariable String version,
            @RequestParam(defaultValue = "false") boolean deleted) {
        return raw(
                pick(versions(registry.subjects(), subject, deleted), version).text());
    }

    @PostMapping("/subjects/{subject}/versions")
    @Ignores({"normalize", "format"})
    Shown register(@PathVariable String subject, @RequestBody Sent sent) {
        return Shown.of(registry.register(subject, sent.text()));
    }

    @PostMapping("/subjects/{subject}")
    @Ignores({"normalize", "format"})
    Shown lookUp(
            @PathVariable String subject,
            @RequestParam(defaultValue = "false") boolean deleted,
            @RequestBody Sent sent) {
        return Shown.of(registry.lookUp(versions(registry.subjects(), subject, deleted), sent.text())
                .orElseThrow(() -> new RegistryException(RegistryException.SCHEMA_NOT_FOUND, "Schema not found")));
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
