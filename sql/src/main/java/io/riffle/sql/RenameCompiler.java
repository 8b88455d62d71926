package io.riffle.sql;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Renaming;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.bind.FunctionBinder;
import io.riffle.sql.bind.TableBinder;
import io.riffle.sql.bind.TableRedefinition;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;

/** Checks the statements that rename something. */
record RenameCompiler(StatementCompiler compiler) {

    private Schema schema() {
        return compiler.schema();
    }

    Command rename(Statement.Rename rename) {
        Map<String, String> names = new TreeMap<>();
        String to = rename.to().getSimple();
        switch (rename.kind()) {
            case SCHEMA -> renameSchema(rename, names);
            case FUNCTION -> {
                String name = FunctionBinder.dropped(
                                new Statement.DropFunction(
                                        List.of(new Statement.FunctionName(rename.name(), rename.parameters())),
                                        false,
                                        false),
                                schema())
                        .get(0)
                        .name();
                if (FunctionBinder.isBuiltIn(to)
                        || !schema().hostFunctions().named(to).isEmpty()) {
                    throw PlacedException.at(
                            rename.to(),
                            SqlState.DUPLICATE_FUNCTION,
                            "the name \"%s\" is that of a function that is built in",
                            to);
                }
                names.put(
                        name,
                        to + name.substring(FunctionBinder.withoutTypes(name).length()));
            }
            case TABLE, VIEW, INDEX, SINK -> {
                String name = relation(rename.kind(), rename.name()).name();
                String placed = Syntax.inSchema(schema().schemaOf(name), to);
                if (!schema().schemaOf(placed).equals(schema().schemaOf(name))) {
                    throw PlacedException.at(
                            rename.to(),
                            SqlState.INVALID_SCHEMA_NAME,
                            "the name \"%s\" would mean one in another schema",
                            to);
                }
                names.put(name, placed);
            }
        }
        for (String name : names.values()) {
            if (schema().find(name).isPresent()) {
                throw PlacedException.at(rename.to(), SqlState.DUPLICATE_TABLE, "relation \"%s\" already exists", name);
            }
        }
        return new Command.Rename("ALTER " + rename.kind(), Renaming.ofRelations(names));
    }

    /** As in PostgreSQL, ALTER TABLE renames views too. */
    private Relation relation(Statement.ObjectKind kind, SqlIdentifier name) {
        return schema().find(Syntax.objectName(name))
                .filter(found -> kind == Statement.ObjectKind.TABLE && found.kind() == Statement.ObjectKind.VIEW)
                .orElseGet(() -> compiler.required(name, kind));
    }

    private void renameSchema(Statement.Rename rename, Map<String, String> names) {
        SchemaCompiler schemas = new SchemaCompiler(schema());
        String from = schemas.required(rename.name()).name();
        schemas.create(new Statement.CreateSchema(rename.to(), Statement.IfExists.FAIL), "");
        String to = Syntax.schemaName(rename.to());
        Stream.of(
                        Stream.of(from),
                        schemas.members(from).stream().map(Relation::name),
                        schema().names(Statement.ObjectKind.INDEX).stream().filter(name -> name.startsWith(from)))
                .flatMap(Function.identity())
                .forEach(name -> names.put(name, to + name.substring(from.length())));
    }

    Command renameColumn(Statement.RenameColumn rename) {
        Relation relation = relation(rename.kind(), rename.name());
        List<Field> columns = compiler.columnsOf(relation);
        TableBinder.places(List.of(rename.column()), columns);
        String to = rename.to().getSimple();
        Renaming renaming = Renaming.ofColumn(relation.name(), rename.column().getSimple(), to);
        if (columns.stream().anyMatch(column -> column.name().equals(to))) {
            throw TableRedefinition.taken(rename.to(), relation.name());
        }
        Table table = relation.table();
        if (table != null
                && renaming.table(table).asInMessages().fields().stream()
                                .map(Field::name)
                                .distinct()
                                .count()
                        < columns.size()) {
            throw PlacedException.at(rename.to(), SqlState.DUPLICATE_COLUMN, "messages call another column \"%s\"", to);
        }
        return new Command.Rename("ALTER " + rename.kind(), renaming);
    }

    Command renamePool(Statement.RenamePool rename) {
        String name = rename.name().getSimple();
        String to = rename.to().getSimple();
        if (name.equals(Schema.MAIN_POOL)) {
            throw PlacedException.unsupported(rename.name(), "renaming the default pool");
        }
        if (schema().hasPool(to)) {
            throw PlacedException.at(rename.to(), SqlState.DUPLICATE_OBJECT, "pool \"%s\" already exists", to);
        }
        return new Command.RenamePool(name, to);
    }
}
