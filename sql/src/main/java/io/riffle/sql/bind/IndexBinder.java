package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.sql.physical.IndexPlanner;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.schema.Stores;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Map;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** Checks CREATE INDEX. */
public final class IndexBinder {
    private IndexBinder() {}

    public static Relation bind(Statement.CreateIndex create, String text, Schema schema) {
        Relation relation = Binding.forView(schema, Parameters.NONE).relation(create.relation());
        if (relation.plan() == null) {
            throw PlacedException.at(
                    create.relation(),
                    SqlState.WRONG_OBJECT_TYPE,
                    "cannot create an index on \"%s\", whose rows are not stored; that takes a materialized view, a table with a"
                            + " primary key, or one of Riffle's own",
                    relation.name());
        }
        Stored stored = new Stored(relation);
        List<Field> fields = stored.view().fields();
        List<String> labels =
                TableBinder.places(
                                create.columns().stream()
                                        .<SqlNode>map(Statement.IndexColumn::name)
                                        .toList(),
                                fields)
                        .stream()
                        .map(place -> fields.get(place).name())
                        .toList();
        Plan plan = IndexPlanner.plan(
                stored,
                IndexPlanner.Shape.asked(
                        stored,
                        labels,
                        create.columns().stream()
                                .map(Statement.IndexColumn::direction)
                                .toList()));
        SqlIdentifier name = create.placedName();
        return new Relation(
                schema.newId(),
                Statement.ObjectKind.INDEX,
                name == null ? Stores.indexName(plan, "idx", schema::isTaken) : Syntax.objectName(name),
                text,
                null,
                plan,
                Map.of());
    }
}
