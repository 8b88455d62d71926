package io.riffle.sql.schema;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a caller may do.
 *
 * @param views the only relations that it can see, each with the values that some columns have in the only rows that it can see there;
 *     null if it sees everything
 */
public record Access(boolean mayChange, @Nullable Map<String, Map<String, String>> views) {

    public static final Access ALL = new Access(true, null);
    public static final Access READ = new Access(false, null);

    public boolean isLimited() {
        return views != null;
    }

    public boolean allows(String relation) {
        return views == null || views.containsKey(relation);
    }

    /** Throws unless it may run a statement that is no query. */
    public void check(boolean onlyReads) {
        if (isLimited() || (!onlyReads && !mayChange)) {
            throw SqlState.INSUFFICIENT_PRIVILEGE.error(
                    isLimited()
                            ? "the token may run only SELECT, on its views"
                            : "the token's role may run only SELECT, EXPLAIN and SHOW");
        }
    }

    /** A failure as the caller may hear of it. Why a view cannot be read may name other relations, or quote any of their rows. */
    public SqlException told(SqlException failure) {
        boolean isOfRequest = failure.state().code().matches("(0A|08P|2[1-6]|3|42|54|57014|72).*");
        return !isLimited() || isOfRequest ? failure : failure.state().error("the view cannot be read now");
    }

    public Map<String, String> conditionsOn(String relation) {
        return views == null ? Map.of() : views.getOrDefault(relation, Map.of());
    }

    /** What holds for the rows that it can see, if they have some columns. */
    public Expr condition(String relation, List<Field> fields) {
        return condition(
                relation,
                name -> IntStream.range(0, fields.size())
                        .filter(place -> fields.get(place).name().equals(name))
                        .mapToObj(place -> new Expr.Ref(place, fields.get(place).type()))
                        .findFirst());
    }

    /** The same, given what finds a column by its name. */
    public Expr condition(String relation, Function<String, Optional<Expr.Ref>> columns) {
        if (views == null) {
            return Expr.TRUE;
        }
        List<Expr> all = new ArrayList<>();
        new TreeMap<>(conditionsOn(relation)).forEach((name, text) -> {
            Expr.Ref column = columns.apply(name)
                    .orElseThrow(() -> SqlState.INSUFFICIENT_PRIVILEGE.error(
                            "the token is limited by the column \"%s\", which \"%s\" does not have", name, relation));
            try {
                all.add(Expr.test(
                        Forms.EQUALS,
                        column,
                        Placeholders.literal(text, Type.of(column.type().kind()))));
            } catch (SqlException e) {
                all.add(Expr.FALSE);
            }
        });
        return Expr.and(all);
    }
}
