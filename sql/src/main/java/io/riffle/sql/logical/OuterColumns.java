package io.riffle.sql.logical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import java.util.List;

/** Makes a subquery read other columns in place of some of its outer queries'. */
public record OuterColumns(List<Ref> before, List<Ref> after) {
    public Rel replaceIn(Rel rel) {
        if (before.isEmpty() || rel.inputs().isEmpty()) {
            return rel;
        }
        Rel over = Inputs.map(rel, this::replaceIn);
        List<Rel> inputs = over.inputs();
        Rel input = inputs.get(0);
        if (rel instanceof Rel.Project project) {
            return new Rel.Project(
                    input,
                    project.columns(),
                    project.values().stream().map(this::replaceIn).toList());
        } else if (rel instanceof Rel.Filter filter) {
            return new Rel.Filter(input, replaceIn(filter.condition()));
        } else if (rel instanceof Rel.Join join) {
            return new Rel.Join(join.kind(), input, inputs.get(1), replaceIn(join.condition()));
        } else if (rel instanceof Rel.Expand expand) {
            List<Expr.Call> calls = expand.calls().stream()
                    .map(call -> (Expr.Call) replaceIn(call))
                    .toList();
            return new Rel.Expand(input, expand.kept(), calls, expand.outputs(), expand.keepsEmpty());
        }
        return over;
    }

    private Expr replaceIn(Expr expr) {
        return expr.substitute(ref -> before.contains(ref) ? after.get(before.indexOf(ref)) : ref);
    }
}
