package io.riffle.sql;

import io.riffle.core.error.SqlState;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;

/** Checks the statements on schemas. A schema is only the start that the names of its relations share. */
record SchemaCompiler(Schema schema) {

    Command create(Statement.CreateSchema create, String text) {
        String name = Syntax.schemaName(create.name());
        String plain = create.name().getSimple();
        if (schema.hasSchema(plain) && create.ifExists() == Statement.IfExists.SKIP) {
            return new Command.Nothing("CREATE SCHEMA");
        }
        if (schema.hasSchema(plain) || plain.startsWith("pg_") || plain.equals("information_schema")) {
            throw PlacedException.at(
                    create.name(),
                    SqlState.DUPLICATE_SCHEMA,
                    schema.hasSchema(plain)
                            ? "schema \"%s\" already exists"
                            : "the name \"%s\" is kept for the system's schemas",
                    plain);
        }
        members(name).stream().findFirst().ifPresent(member -> {
            throw PlacedException.at(
                    create.name(),
                    SqlState.DUPLICATE_SCHEMA,
                    "the name of \"%s\" would then mean one in that schema",
                    member.name());
        });
        return new Command.CreateSchema(
                new Relation(schema.newId(), Statement.ObjectKind.SCHEMA, name, text, null, null, Map.of()));
    }

    Command drop(Statement.Drop drop) {
        List<Relation> dropped = new ArrayList<>();
        for (SqlIdentifier name : drop.names()) {
            if (!drop.ifExists() || schema.hasSchema(name.toString())) {
                Relation found = required(name);
                List<Relation> members = members(found.name());
                if (!members.isEmpty() && !drop.cascade()) {
                    throw PlacedException.at(
                            name,
                            SqlState.DEPENDENT_OBJECTS_STILL_EXIST,
                            "cannot drop schema %s because it holds %s; drop them first, or use CASCADE",
                            name,
                            members.stream().map(Relation::name).collect(Collectors.joining(", ")));
                }
                dropped.add(found);
                dropped.addAll(members);
            }
        }
        return new Command.Drop("DROP SCHEMA", dropped, drop.cascade());
    }

    Relation required(SqlIdentifier name) {
        if (name.toString().equals(Schema.PUBLIC)) {
            throw PlacedException.unsupported(name, "changing the schema public");
        }
        return schema.find(Syntax.schemaName(name))
                .filter(found -> found.kind() == Statement.ObjectKind.SCHEMA)
                .orElseThrow(() -> missing(name, name.toString()));
    }

    /** Throws unless something new can have a name. */
    void checkPlaceOf(SqlIdentifier name) {
        int parts = name.names.size();
        if (parts > 1 && !schema.hasSchema(name.names.get(parts - 2))) {
            throw missing(name, name.names.get(parts - 2));
        }
    }

    private static PlacedException missing(SqlIdentifier at, String name) {
        return PlacedException.at(at, SqlState.INVALID_SCHEMA_NAME, "schema \"%s\" does not exist", name);
    }

    /** An index goes with its relation. */
    List<Relation> members(String start) {
        return Stream.of(Statement.ObjectKind.TABLE, Statement.ObjectKind.VIEW, Statement.ObjectKind.SINK)
                .flatMap(kind -> schema.names(kind).stream())
                .filter(name -> name.startsWith(start))
                .flatMap(name -> schema.find(name).stream())
                .toList();
    }
}
