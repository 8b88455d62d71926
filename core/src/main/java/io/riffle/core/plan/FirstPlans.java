package io.riffle.core.plan;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Functions;
import io.riffle.core.type.Collation;
import java.util.List;

/** Spells the plans of the first release so that they go on meaning what they did. */
final class FirstPlans {
    private FirstPlans() {}

    /** Only the letters of ASCII had a case then, as they still do under {@code COLLATE "C"}. */
    static List<Node> migrate(List<Node> nodes) {
        return nodes.stream().map(FirstPlans::migrate).toList();
    }

    private static Node migrate(Node node) {
        if (node instanceof Node.Project project) {
            return new Node.Project(project.input(), collated(project.columns()));
        } else if (node instanceof Node.Filter filter) {
            return new Node.Filter(filter.input(), collated(filter.condition()));
        } else if (node instanceof Node.Expand expand) {
            return new Node.Expand(expand.input(), expand.kept(), collated(expand.calls()), expand.keepsEmpty());
        }
        return node;
    }

    private static List<Expr> collated(List<Expr> expressions) {
        return expressions.stream().map(FirstPlans::collated).toList();
    }

    private static Expr collated(Expr expr) {
        return expr instanceof Expr.Call call
                ? Functions.under(Collation.C, new Expr.Call(call.function(), collated(call.arguments()), call.type()))
                : expr;
    }
}
