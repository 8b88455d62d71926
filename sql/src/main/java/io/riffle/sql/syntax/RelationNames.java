package io.riffle.sql.syntax;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlJoin;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlOrderBy;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlWith;
import org.apache.calcite.sql.SqlWithItem;
import org.jspecify.annotations.Nullable;

/** The names of relations in a statement, but for those that WITH defines. */
public final class RelationNames {

    private final List<SqlIdentifier> used = new ArrayList<>();
    private final List<SqlIdentifier> made = new ArrayList<>();

    public RelationNames(Statement statement) {
        if (statement instanceof Statement.Change change) {
            used.add(change.target().name());
            change.returning().forEach(this::query);
            ofChange(change);
        } else if (statement instanceof Statement.Query query) {
            query(query.query());
        } else if (statement instanceof Statement.Explain explain) {
            query(explain.query());
        } else if (statement instanceof Statement.CopyOut copy) {
            query(copy.query());
        } else if (statement instanceof Statement.CopyIn copy) {
            used.add(copy.table());
        } else {
            ofDefinition(statement);
        }
    }

    /** Those that must be there. */
    public List<SqlIdentifier> used() {
        return used;
    }

    /** That of what it creates in a schema of its own choice. */
    public List<SqlIdentifier> made() {
        return made;
    }

    private void ofChange(Statement.Change change) {
        if (change instanceof Statement.Insert insert) {
            query(insert.source());
        } else if (change instanceof Statement.Update update) {
            update.set().values().forEach(this::query);
            from(update.from(), Set.of());
            query(update.where());
        } else if (change instanceof Statement.Delete delete) {
            from(delete.using(), Set.of());
            query(delete.where());
        }
    }

    private void ofDefinition(Statement statement) {
        if (statement instanceof Statement.CreateTable create) {
            made.add(create.name());
        } else if (statement instanceof Statement.CreateView create) {
            made.add(create.name());
            query(create.query());
        } else if (statement instanceof Statement.CreateSink create) {
            made.add(create.name());
            used.add(create.view());
        } else if (statement instanceof Statement.CreateIndex create) {
            used.add(create.relation());
        } else if (statement instanceof Statement.CreateFunction create) {
            query(create.body());
        } else if (statement instanceof Statement.Drop drop && drop.kind() != Statement.ObjectKind.SCHEMA) {
            used.addAll(drop.names());
        } else if (statement instanceof Statement.Comment comment && comment.kind() != Statement.ObjectKind.SCHEMA) {
            used.add(comment.name());
        } else if (statement instanceof Statement.AlterTable alter) {
            used.add(alter.name());
        } else if (statement instanceof Statement.Rename rename
                && rename.kind() != Statement.ObjectKind.SCHEMA
                && rename.kind() != Statement.ObjectKind.FUNCTION) {
            used.add(rename.name());
        } else if (statement instanceof Statement.RenameColumn rename) {
            used.add(rename.name());
        } else if (statement instanceof Statement.ShowCreate show
                && show.kind() != Statement.ObjectKind.SCHEMA
                && show.kind() != Statement.ObjectKind.FUNCTION) {
            used.add(show.name());
        } else if (statement instanceof Statement.Describe describe) {
            used.add(describe.name());
        } else if (statement instanceof Statement.AlterSink alter) {
            used.add(alter.name());
        } else if (statement instanceof Statement.Pause pause) {
            used.add(pause.name());
        } else if (statement instanceof Statement.Acknowledge acknowledge) {
            used.add(acknowledge.name());
        } else if (statement instanceof Statement.ExplainView explain) {
            used.add(explain.name());
        } else if (statement instanceof Statement.ReleaseTransaction release) {
            used.add(release.table());
        }
    }

    private void query(@Nullable SqlNode node) {
        query(node, Set.of());
    }

    private void query(@Nullable SqlNode node, Set<String> defined) {
        if (node instanceof SqlWith with) {
            Set<String> inner = new HashSet<>(defined);
            for (SqlNode item : with.withList) {
                query(((SqlWithItem) item).query, inner);
                inner.add(((SqlWithItem) item).name.getSimple());
            }
            query(with.body, inner);
        } else if (node instanceof SqlOrderBy ordered && ordered.query instanceof SqlWith with) {
            query(
                    new SqlWith(with.getParserPosition(), with.withList, SqlNodeList.of(with.body, ordered.orderList)),
                    defined);
        } else if (node instanceof SqlNodeList list) {
            list.forEach(each -> query(each, defined));
        } else if (node instanceof SqlCall call) {
            SqlNode from = call instanceof SqlSelect select ? select.getFrom() : null;
            from(from, defined);
            call.getOperandList().stream().filter(each -> each != from).forEach(each -> query(each, defined));
        }
    }

    private void from(@Nullable SqlNode node, Set<String> defined) {
        if (node instanceof SqlIdentifier name) {
            if (!name.isSimple() || !defined.contains(name.getSimple())) {
                used.add(name);
            }
        } else if (node instanceof SqlJoin join) {
            from(join.getLeft(), defined);
            from(join.getRight(), defined);
            query(join.getCondition(), defined);
        } else if (node != null
                && (node.getKind() == SqlKind.AS
                        || Syntax.formName(node).endsWith("rows")
                        || Syntax.formName(node).equals(Syntax.CURRENT)
                        || Syntax.functionName(node).matches("tumble|hop|session"))) {
            from(Syntax.operands(node).get(0), defined);
        } else {
            query(node, defined);
        }
    }
}
