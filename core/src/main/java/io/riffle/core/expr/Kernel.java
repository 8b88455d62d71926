package io.riffle.core.expr;

import io.riffle.core.batch.Column;
import java.util.List;

/** A function from columns to a column. A row that fails gets any value, and its failure goes to the errors. */
@FunctionalInterface
interface Kernel {
    Column apply(List<Column> arguments, int size, RowErrors errors);
}
