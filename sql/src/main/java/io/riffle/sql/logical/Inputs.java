package io.riffle.sql.logical;

import java.util.List;
import java.util.function.UnaryOperator;

/** Puts relations on other inputs. */
final class Inputs {
    private Inputs() {}

    /** The relation with each of its inputs changed into one that has the same columns. */
    static Rel map(Rel rel, UnaryOperator<Rel> change) {
        List<Rel> inputs = rel.inputs().stream().map(change).toList();
        if (inputs.isEmpty()) {
            return rel;
        }
        Rel input = inputs.get(0);
        if (rel instanceof Rel.Project project) {
            return new Rel.Project(input, project.columns(), project.values());
        } else if (rel instanceof Rel.Filter filter) {
            return new Rel.Filter(input, filter.condition());
        } else if (rel instanceof Rel.Join join) {
            return new Rel.Join(join.kind(), input, inputs.get(1), join.condition());
        } else if (rel instanceof Rel.Match match) {
            return new Rel.Match(match.kind(), match.outer(), input, inputs.get(1), match.condition());
        } else if (rel instanceof Rel.Expand expand) {
            return expand.with(input, expand.kept());
        } else if (rel instanceof Rel.Union union) {
            return new Rel.Union(union.columns(), inputs);
        } else if (rel instanceof Rel.Group group) {
            return group.with(input, group.calls());
        } else if (rel instanceof Rel.Top top) {
            return top.with(input, top.bounds());
        } else if (rel instanceof Rel.Window window) {
            return new Rel.Window(input, window.keys(), window.order(), window.ties(), window.calls());
        } else if (rel instanceof Rel.Sessions sessions) {
            return sessions.with(input, sessions.keys());
        } else if (rel instanceof Rel.Emit emit) {
            return new Rel.Emit(input, emit.mode(), emit.key(), emit.lapseMicros());
        } else if (rel instanceof Rel.Repeat repeat) {
            return new Rel.Repeat(input, repeat.times());
        }
        throw new IllegalArgumentException(
                "cannot rewrite the input of " + rel.getClass().getSimpleName());
    }
}
