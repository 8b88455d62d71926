package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.TimeExprs;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** The options of a table or a sink as they were written. */
final class WrittenOptions {
    private final Map<String, SqlNode> values = new HashMap<>();

    WrittenOptions(List<Statement.Option> written, List<String> known, String taker) {
        for (Statement.Option option : written) {
            String name = option.name().getSimple();
            if (!known.contains(name)) {
                throw PlacedException.at(
                        option.name(),
                        SqlState.INVALID_PARAMETER_VALUE,
                        "unrecognized option \"%s\"; %s takes %s",
                        name,
                        taker,
                        String.join(", ", known));
            }
            if (values.put(name, option.value()) != null) {
                throw PlacedException.at(
                        option.name(),
                        SqlState.INVALID_PARAMETER_VALUE,
                        "option \"%s\" specified more than once",
                        name);
            }
        }
    }

    Optional<SqlNode> find(String option) {
        return Optional.ofNullable(values.get(option));
    }

    Optional<String> choice(String option, List<String> supported) {
        return find(option).map(value -> oneOf(option, value, Syntax.text(value), supported));
    }

    /** One of some constants, which are written in lower case. */
    <E extends Enum<E>> Optional<E> constant(String option, List<E> supported) {
        return find(option).map(value -> constant(option, value, Syntax.text(value), supported));
    }

    static <E extends Enum<E>> E constant(String what, SqlNode place, String written, List<E> supported) {
        List<String> words = supported.stream().map(WrittenOptions::word).toList();
        return supported.get(words.indexOf(oneOf(what, place, written, words)));
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static String oneOf(String what, SqlNode place, String written, List<String> supported) {
        String chosen = written.toLowerCase(Locale.ROOT);
        if (!supported.contains(chosen)) {
            throw PlacedException.at(
                    place,
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "%s %s is not supported; use %s",
                    what,
                    TextForm.quote(written),
                    String.join(" or ", supported));
        }
        return chosen;
    }

    /** A whole number from 1 to some most. */
    OptionalInt count(String option, int most) {
        SqlNode value = values.get(option);
        if (value == null) {
            return OptionalInt.empty();
        }
        int count = Syntax.text(value).matches("[0-9]{1,9}") ? Integer.parseInt(Syntax.text(value)) : 0;
        if (count < 1 || count > most) {
            throw PlacedException.at(
                    value, SqlState.INVALID_PARAMETER_VALUE, "%s must be between 1 and %s", option, most);
        }
        return OptionalInt.of(count);
    }

    Optional<Boolean> flag(String option) {
        return find(option).map(value ->
                (Boolean) PlacedException.placing(value, () -> TextForm.parse(Syntax.text(value), Type.BOOLEAN)));
    }

    /** The length of an interval. */
    Optional<Long> micros(String option) {
        return find(option).map(value -> {
            long micros = PlacedException.placing(
                            value,
                            () -> TimeExprs.lengthOf(new Expr.Literal(Syntax.text(value), Type.of(Kind.INTERVAL))))
                    .orElse(0);
            if (micros <= 0) {
                throw PlacedException.at(
                        value,
                        SqlState.INVALID_PARAMETER_VALUE,
                        "%s must be an interval above zero, without months or years",
                        option);
            }
            return micros;
        });
    }

    /** The items of a list like {@code 'a, b'}. */
    static List<String> items(SqlNode list) {
        return Stream.of(Syntax.text(list).split(",", -1)).map(String::strip).toList();
    }

    /** A column's name within an option's value, where it may stand in double quotes. */
    static SqlNode columnName(String written, SqlNode place) {
        String name = written.matches("\".+\"")
                ? written.substring(1, written.length() - 1)
                : written.toLowerCase(Locale.ROOT);
        return new SqlIdentifier(name, place.getParserPosition());
    }

    void refuse(List<String> options, String why) {
        for (String option : options) {
            SqlNode value = values.get(option);
            if (value != null) {
                throw PlacedException.at(value, SqlState.INVALID_PARAMETER_VALUE, "option %s %s", option, why);
            }
        }
    }
}
