package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Functions;
import io.riffle.core.type.Kind;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.calcite.sql.SqlIdentifier;

/** Checks CREATE FUNCTION and DROP FUNCTION. */
public final class FunctionBinder {
    private static final int MAX_PARAMETERS = 100;

    /** @param uses the names of the relations and functions that its body needs */
    public record Bound(Relation function, Set<String> uses) {}

    private FunctionBinder() {}

    /** What the catalog calls a function. No two have the same name and types, and none can clash with a table's unquoted name. */
    public static String nameOf(SqlIdentifier name, List<Statement.Parameter> parameters) {
        return Functions.signature(Syntax.objectName(name), kinds(parameters));
    }

    public static boolean isBuiltIn(String name) {
        return FunctionCalls.isBuiltIn(name);
    }

    static List<Kind> kinds(List<Statement.Parameter> parameters) {
        return parameters.stream()
                .map(parameter -> Types.of(parameter.type()).kind())
                .toList();
    }

    public static Bound create(Statement.CreateFunction create, String text, Schema schema) {
        for (Statement.Parameter parameter : Columns.concat(create.parameters(), create.results())) {
            String type = Types.nameOf(parameter.type());
            if (!Types.exists(type) && schema.find(type).isPresent()) {
                throw PlacedException.unsupported(parameter.type(), "the row of a table as a type");
            }
            Types.of(parameter.type());
        }
        String plain = Syntax.objectName(create.name());
        if (!plain.equals(create.name().names.get(create.name().names.size() - 1))) {
            throw PlacedException.unsupported(create.name(), "a function in another schema than public");
        }
        String name = nameOf(create.name(), create.parameters());
        if (FunctionCalls.isBuiltIn(plain)
                || !schema.hostFunctions().named(plain).isEmpty()) {
            throw PlacedException.at(
                    create.name(),
                    SqlState.DUPLICATE_FUNCTION,
                    "the name \"%s\" is that of a function that is built in",
                    plain);
        }
        checkParameters(create);
        schema.find(name).ifPresent(standing -> checkReplaces(create, standing));

        return check(create, text, Binding.forOneRun(schema, Parameters.NONE));
    }

    /** Binds the body once, on columns that stand for any arguments, to find its mistakes and what it needs. */
    public static Bound check(Statement.CreateFunction create, String text, Binding binding) {
        String name = nameOf(create.name(), create.parameters());
        new SqlFunction(create).check(binding);
        if (binding.uses().contains(name)) {
            throw PlacedException.unsupported(create.name(), "a function that calls itself");
        }
        return new Bound(
                new Relation(
                        binding.schema().newId(),
                        Statement.ObjectKind.FUNCTION,
                        name,
                        text,
                        null,
                        null,
                        binding.seen()),
                binding.uses());
    }

    private static void checkParameters(Statement.CreateFunction create) {
        if (create.parameters().size() > MAX_PARAMETERS) {
            throw PlacedException.at(
                    create.name(),
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "a function may have at most %s parameters",
                    MAX_PARAMETERS);
        }
        boolean hadDefault = false;
        for (Statement.Parameter parameter : create.parameters()) {
            if (hadDefault && parameter.fallback() == null) {
                throw PlacedException.at(
                        parameter.type(),
                        SqlState.INVALID_FUNCTION_DEFINITION,
                        "the parameters after one with a default need defaults too");
            }
            hadDefault = parameter.fallback() != null;
        }
        for (List<Statement.Parameter> list : List.of(create.parameters(), create.results())) {
            Set<String> names = new HashSet<>();
            for (Statement.Parameter parameter : list) {
                SqlIdentifier name = parameter.name();
                if (name != null && !names.add(name.getSimple())) {
                    throw PlacedException.at(
                            name,
                            SqlState.INVALID_FUNCTION_DEFINITION,
                            "parameter name \"%s\" used more than once",
                            name);
                }
            }
        }
    }

    private static void checkReplaces(Statement.CreateFunction create, Relation standing) {
        if (create.ifExists() != Statement.IfExists.REPLACE || standing.kind() != Statement.ObjectKind.FUNCTION) {
            throw PlacedException.at(
                    create.name(), SqlState.DUPLICATE_FUNCTION, "function %s already exists", standing.name());
        }
        Statement.CreateFunction before = SqlFunction.of(standing).written();
        if (before.givesRows() != create.givesRows() || !kinds(before.results()).equals(kinds(create.results()))) {
            throw PlacedException.at(
                    create.name(),
                    SqlState.INVALID_FUNCTION_DEFINITION,
                    "cannot change the return type of %s; drop it first",
                    standing.name());
        }
    }

    public static List<Relation> dropped(Statement.DropFunction drop, Schema schema) {
        List<Relation> dropped = new ArrayList<>();
        for (Statement.FunctionName function : drop.names()) {
            List<Statement.Parameter> parameters = function.parameters();
            String name = parameters == null ? Syntax.objectName(function.name()) : nameOf(function.name(), parameters);
            List<Relation> found = named(Syntax.objectName(function.name()), schema).stream()
                    .filter(each -> parameters == null || each.name().equals(name))
                    .toList();
            if (found.size() > 1) {
                throw PlacedException.at(
                        function.name(),
                        SqlState.AMBIGUOUS_FUNCTION,
                        "function name \"%s\" is not unique; list the types of its parameters",
                        name);
            }
            if (found.isEmpty() && !drop.ifExists()) {
                throw PlacedException.at(
                        function.name(), SqlState.UNDEFINED_FUNCTION, "function %s does not exist", name);
            }
            dropped.addAll(found);
        }
        return dropped;
    }

    public static List<Relation> named(String name, Schema schema) {
        return schema.names(Statement.ObjectKind.FUNCTION).stream()
                .filter(each -> withoutTypes(each).equals(name))
                .sorted()
                .flatMap(each -> schema.find(each).stream())
                .toList();
    }

    public static String withoutTypes(String name) {
        return name.substring(0, name.lastIndexOf('('));
    }
}
