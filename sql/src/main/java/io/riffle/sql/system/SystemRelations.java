package io.riffle.sql.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.sql.parse.Script;
import io.riffle.sql.syntax.RelationNames;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The definitions of the system's relations, by their qualified names. */
public final class SystemRelations {

    private static final Map<String, Statement> ALL = read();

    private SystemRelations() {}

    private static Map<String, Statement> read() {
        Map<String, Statement> all = new LinkedHashMap<>();
        try (InputStream in = requireNonNull(SystemRelations.class.getResourceAsStream("relations.sql"))) {
            for (Script.Part part : new Script(new String(in.readAllBytes(), UTF_8)).parse()) {
                all.put(
                        Syntax.objectName(
                                new RelationNames(part.statement()).made().get(0)),
                        part.statement());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all;
    }

    static Map<String, Statement> all() {
        return ALL;
    }

    /** A CREATE TABLE or a CREATE VIEW. A function that gives rows is a table with parentheses after its name. */
    public static Optional<Statement> find(String name) {
        return Optional.ofNullable(ALL.get(name));
    }
}
