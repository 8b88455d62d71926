package io.riffle.sql.bind;

import io.riffle.core.batch.Storage;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Decorrelator;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import java.util.List;

/** A relation and the order of its rows. */
record Sequenced(Rel rel, Sequence sequence) {
    /**
     * Makes the rows ready for a function or a LATERAL subquery that gives several for each of them, so that those stay
     * together. Where the order leaves ties, it goes on by the key, or else by the columns that decide what is given.
     */
    Sequenced keepingTogether(List<Ref> read, Columns columns) {
        if (sequence.key().isPresent()) {
            return new Sequenced(rel, sequence.thenBy(sequence.key().get()));
        }
        List<Ref> own = read.stream().filter(rel.columns()::contains).toList();
        List<Expr> digests = own.stream().map(Sequenced::digest).toList();
        List<Ref> added = columns.fresh(digests);
        return new Sequenced(
                Decorrelator.changeFactor(rel, own, factor -> factor.extend(added, digests)), sequence.thenBy(added));
    }

    /** Something short that stands for a value, lest an array be stored beside each of its elements. */
    private static Expr digest(Ref column) {
        return column.type().storage() == Storage.BYTES
                ? Coercions.call("md5", Coercions.cast(column, Type.TEXT))
                : column;
    }
}
