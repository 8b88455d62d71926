package io.riffle.core.expr;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class EvaluatorTest {
    @Test
    void rowsThatRepeatTheirArgumentsKeepTheirOwnValuesNullsAndErrors() {
        List<@Nullable String> texts = Arrays.asList("1", "1", "x", "x", "1", null, null, "", "1", "2", "2");
        Batch input = Batch.inserts(List.of(Values.column(Kind.TEXT, texts)), texts.size());
        RowErrors errors = new RowErrors(texts.size());

        Column numbers = Evaluator.of(Expr.call(Forms.CAST, Type.INTEGER, new Expr.Ref(0, Type.TEXT)))
                .evaluate(input, errors);

        assertThat(IntStream.range(0, texts.size())
                        .mapToObj(
                                row -> errors.get(row) != null ? "error" : "" + Values.get(numbers, Kind.INTEGER, row)))
                .containsExactly("1", "1", "error", "error", "1", "null", "null", "error", "1", "2", "2");
    }
}
