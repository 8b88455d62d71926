package io.riffle.sql.physical;

import io.riffle.core.plan.Node;
import java.util.List;

/** Puts nodes on other inputs. */
final class NodeInputs {
    private NodeInputs() {}

    static Node replace(Node node, List<Integer> inputs) {
        if (inputs.isEmpty()) {
            return node;
        }
        int input = inputs.get(0);
        if (node instanceof Node.Project project) {
            return new Node.Project(input, project.columns());
        } else if (node instanceof Node.Filter filter) {
            return new Node.Filter(input, filter.condition());
        } else if (node instanceof Node.Resolve resolve) {
            return new Node.Resolve(input, resolve.source());
        } else if (node instanceof Node.Store store) {
            return new Node.Store(input, store.source());
        } else if (node instanceof Node.Negate) {
            return new Node.Negate(input);
        } else if (node instanceof Node.Repeat) {
            return new Node.Repeat(input);
        } else if (node instanceof Node.Expand expand) {
            return new Node.Expand(input, expand.kept(), expand.calls(), expand.keepsEmpty());
        } else if (node instanceof Node.Collect collect) {
            return new Node.Collect(input, collect.keyWidth(), collect.order(), collect.element(), collect.distinct());
        } else if (node instanceof Node.Percentiles picks) {
            return new Node.Percentiles(input, picks.keyWidth(), picks.kind(), picks.percentiles());
        } else if (node instanceof Node.Window window) {
            return new Node.Window(
                    input, window.partitionWidth(), window.sortWidth(), window.directions(), window.calls());
        } else if (node instanceof Node.Timer timer) {
            return new Node.Timer(input, timer.bound(), timer.inclusive(), timer.effect());
        } else if (node instanceof Node.Accumulate accumulate) {
            return new Node.Accumulate(input, accumulate.keyWidth(), accumulate.aggregates());
        } else if (node instanceof Node.Exchange exchange) {
            return new Node.Exchange(input, exchange.routing(), exchange.key(), exchange.targets());
        } else if (node instanceof Node.Reduce reduce) {
            return new Node.Reduce(input, reduce.keyWidth(), reduce.aggregates());
        } else if (node instanceof Node.Join join) {
            return new Node.Join(input, inputs.get(1), join.keyWidth(), join.order(), join.ranges());
        } else if (node instanceof Node.Enrich join) {
            return new Node.Enrich(
                    input, inputs.get(1), join.keyWidth(), join.order(), join.condition(), join.values(), join.outer());
        } else if (node instanceof Node.AsOf join) {
            return new Node.AsOf(
                    input,
                    inputs.get(1),
                    join.keyWidth(),
                    join.direction(),
                    join.inclusive(),
                    join.outer(),
                    join.leftWidth(),
                    join.rightTypes());
        } else if (node instanceof Node.Sessions sessions) {
            return new Node.Sessions(
                    input,
                    sessions.keyWidth(),
                    sessions.width(),
                    sessions.gapMicros(),
                    sessions.frontier(),
                    sessions.onlyClosed());
        } else if (node instanceof Node.Final last) {
            return new Node.Final(input, last.column(), last.frontier());
        } else if (node instanceof Node.First first) {
            return new Node.First(input, first.keyWidth(), first.order(), first.lapse());
        } else if (node instanceof Node.TopK top) {
            return new Node.TopK(
                    input,
                    top.groupWidth(),
                    top.order(),
                    top.bounds(),
                    top.ranks(),
                    top.form(),
                    top.stage(),
                    top.groupSize());
        } else if (node instanceof Node.View view) {
            return view.over(input);
        }
        return new Node.Union(inputs);
    }
}
