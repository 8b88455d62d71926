package io.riffle.sql.syntax;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.function.Supplier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.parser.SqlParserPos;

/** A failure at a line and column, on its way to where the text is known. */
public final class PlacedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final SqlException error;
    private final SqlParserPos pos;

    public PlacedException(SqlException error, SqlParserPos pos) {
        super(error.detail(), null, false, false);
        this.error = error;
        this.pos = pos;
    }

    /** A failure at a node. */
    public static PlacedException at(SqlNode node, SqlState state, String template, Object... arguments) {
        return new PlacedException(state.error(template, arguments), node.getParserPosition());
    }

    public static PlacedException unsupported(SqlNode node, String what) {
        return Syntax.unsupported(what, node.getParserPosition());
    }

    /** Runs an action, and places at a node any failure that has no place yet. */
    public static <T> T placing(SqlNode node, Supplier<T> action) {
        try {
            return action.get();
        } catch (SqlException e) {
            throw new PlacedException(e, node.getParserPosition());
        }
    }

    public SqlException error() {
        return error;
    }

    public SqlParserPos pos() {
        return pos;
    }
}
