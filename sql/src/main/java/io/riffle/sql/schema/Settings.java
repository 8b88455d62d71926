package io.riffle.sql.schema;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Zones;
import io.riffle.sql.syntax.Spelling;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What SET changes and SHOW shows. Immutable. */
public final class Settings {

    /** The release of PostgreSQL whose answers and catalog Riffle has. */
    public static final String SERVER_VERSION = "15.0";

    public static final String READ = "riffle.read";
    public static final String READ_ONLY = "transaction_read_only";

    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}) *(ms|s|min|h|d)?");
    private static final Pattern SCHEMA = Pattern.compile("\\G\\s*(?:\"((?:[^\"]|\"\")*+)\"|([^\\s,\"]+))\\s*(?:,|$)");
    private static final int MAX_LENGTH = 1000;

    /** @param check gives a value in its usual form, or null if it is not one */
    private record Setting(String name, String initial, Function<String, @Nullable String> check) {}

    private static final Map<String, Setting> KNOWN = Stream.of(
                    new Setting("application_name", "", value -> value),
                    fixed("bytea_output", "hex", "hex"),
                    fixed("client_encoding", "UTF8", "'?(utf-?8|unicode|sql_ascii)'?"),
                    oneOf("client_min_messages", "notice", "debug[1-5]?|log|notice|warning|error"),
                    fixed("DateStyle", "ISO, MDY", "iso(, *mdy)?"),
                    fixed("default_table_access_method", "heap", "heap"),
                    fixed("default_tablespace", "", ""),
                    fixed("default_transaction_isolation", "repeatable read", "read (un)?committed|repeatable read"),
                    new Setting("default_transaction_read_only", "off", Settings::flag),
                    oneOf("extra_float_digits", "1", "[123]"),
                    duration("idle_in_transaction_session_timeout", "10min"),
                    duration("idle_session_timeout", "0"),
                    fixed("integer_datetimes", "on", "on"),
                    fixed("IntervalStyle", "postgres", "postgres"),
                    new Setting("jit", "off", Settings::flag),
                    fixed("lc_collate", "C.UTF-8", "c\\.utf-8"),
                    duration("lock_timeout", "0"),
                    fixed("max_identifier_length", "128", "128"),
                    fixed("max_index_keys", "32", "32"),
                    oneOf(READ, "fresh", "fresh|latest"),
                    new Setting(
                            "search_path",
                            "\"$user\", public",
                            value -> SCHEMA.matcher(value).replaceAll("").isBlank() ? value : null),
                    fixed("server_encoding", "UTF8", "utf8"),
                    fixed("server_version", SERVER_VERSION, "15\\.0"),
                    fixed("server_version_num", "150000", "150000"),
                    fixed("standard_conforming_strings", "on", "on|true"),
                    duration("statement_timeout", "0"),
                    new Setting("TimeZone", "UTC", Settings::zoneName),
                    fixed("transaction_isolation", "repeatable read", "read (un)?committed|repeatable read"),
                    new Setting(READ_ONLY, "off", Settings::flag))
            .collect(Collectors.toMap(each -> lower(each.name()), each -> each, (one, other) -> one, TreeMap::new));

    public static final Settings DEFAULT = new Settings(Map.of());

    private final Map<String, String> changed;
    private final ZoneId zone;
    private final boolean readsLatest;
    private final Duration statementTimeout;

    private Settings(Map<String, String> changed) {
        this.changed = changed;
        this.zone = Zones.named(get("timezone"));
        this.readsLatest = get(READ).equals("latest");
        this.statementTimeout = duration("statement_timeout");
    }

    /** One that has only one value here, which may be spelled in several ways. */
    private static Setting fixed(String name, String value, String spellings) {
        return new Setting(name, value, given -> lower(given).matches(spellings) ? value : null);
    }

    private static Setting oneOf(String name, String initial, String values) {
        return new Setting(name, initial, given -> lower(given).matches(values) ? lower(given) : null);
    }

    private static Setting duration(String name, String initial) {
        return oneOf(name, initial, DURATION.pattern());
    }

    private static String flag(String value) {
        return (Boolean) TextForm.parse(value, Type.BOOLEAN) ? "on" : "off";
    }

    /** A bare number counts hours east of Greenwich, and one in a name west. */
    private static String zoneName(String value) {
        String name = value.matches("[+-]?\\d\\d?") ? "UTC%+d".formatted(-Integer.parseInt(value)) : value;
        String id = Zones.named(name).getId();
        return id.equalsIgnoreCase(name) ? id : name.toUpperCase(Locale.ROOT);
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    private static Setting find(String name) {
        Setting setting = KNOWN.get(lower(name));
        if (setting == null) {
            throw SqlState.UNDEFINED_OBJECT.error(
                    "unrecognized configuration parameter %s%s",
                    TextForm.quote(name), Spelling.hint(lower(name), KNOWN.keySet()));
        }
        return setting;
    }

    /** In the case in which PostgreSQL shows them. */
    public static List<String> names() {
        return KNOWN.values().stream().map(Setting::name).toList();
    }

    public static String nameOf(String name) {
        return find(name).name();
    }

    public static boolean exists(String name) {
        return KNOWN.containsKey(lower(name));
    }

    public String get(String name) {
        Setting setting = find(name);
        return changed.getOrDefault(setting.name(), setting.initial());
    }

    public Settings with(String name, String value) {
        Setting setting = find(name);
        String usual = value.length() > MAX_LENGTH ? null : setting.check().apply(value);
        if (usual == null) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "invalid or unsupported value for parameter \"%s\": %s", setting.name(), TextForm.quote(value));
        }
        if (usual.equals(get(name))) {
            return this;
        }
        Map<String, String> all = new TreeMap<>(changed);
        all.put(setting.name(), usual);
        return new Settings(all);
    }

    /** Those that have been set. */
    public Map<String, String> changed() {
        return Collections.unmodifiableMap(changed);
    }

    public boolean isOn(String name) {
        return get(name).equals("on");
    }

    /** Zero means none. */
    public Duration duration(String name) {
        Matcher parts = DURATION.matcher(get(name));
        long amount = parts.matches() ? Long.parseLong(parts.group(1)) : 0;
        return switch (String.valueOf(parts.group(2))) {
            case "s" -> Duration.ofSeconds(amount);
            case "min" -> Duration.ofMinutes(amount);
            case "h" -> Duration.ofHours(amount);
            case "d" -> Duration.ofDays(amount);
            default -> Duration.ofMillis(amount);
        };
    }

    public Duration statementTimeout() {
        return statementTimeout;
    }

    public ZoneId zone() {
        return zone;
    }

    public boolean readsLatest() {
        return readsLatest;
    }

    /** The schemas in which names are looked for, whether they exist or not. */
    public List<String> searchPath() {
        return !changed.containsKey("search_path")
                ? List.of(Schema.PUBLIC)
                : SCHEMA.matcher(get("search_path"))
                        .results()
                        .map(each -> each.group(1) == null
                                ? lower(each.group(2))
                                : each.group(1).replace("\"\"", "\""))
                        .toList();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof Settings settings && changed.equals(settings.changed));
    }

    @Override
    public int hashCode() {
        return changed.hashCode();
    }
}
