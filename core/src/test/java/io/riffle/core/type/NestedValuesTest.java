package io.riffle.core.type;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.testing.Rows;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class NestedValuesTest {
    static Stream<Kind> nestedKinds() {
        return Arrays.stream(Kind.values()).filter(kind -> kind.isArray() || kind == Kind.JSONB);
    }

    @ParameterizedTest
    @MethodSource("nestedKinds")
    void aValueSurvivesItsStoredFormAndItsText(Kind kind) {
        Random random = new Random(1);
        for (int trial = 0; trial < 200; trial++) {
            Object value = Rows.value(random, kind);
            String text = TextForm.format(value, kind);

            assertThat(TextForm.format(Values.fromBytes(Values.toBytes(value), kind), kind))
                    .isEqualTo(text);
            assertThat(Values.toBytes(TextForm.parse(text, Type.of(kind)))).isEqualTo(Values.toBytes(value));
        }
    }

    @Test
    void aPartOfJsonIsStoredAsIfItStoodAlone() {
        Jsonb whole = Jsonb.parse("{\"b\": [1.0, [], {\"c\": -2.50}], \"aa\": 0.00, \"a\": 1, \"a\": 1e2}");

        assertThat(whole).hasToString("{\"a\": 100, \"b\": [1.0, [], {\"c\": -2.50}], \"aa\": 0.00}");
        assertThat(whole.field("b").elements())
                .containsExactly(Jsonb.parse("1.0"), Jsonb.parse("[]"), Jsonb.parse("{\"c\":-2.50}"));
        assertThat(whole.field("b").element(-1).canonical()).isEqualTo(Jsonb.parse("{\"c\":-2.5}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            JSONB | [];null;"";"a";-10;-9.5;0;0.01;2;10;false;true;[9];[[]];[1,1];{};{"a":2};{"aa":1};{"b":1}
            TEXT_ARRAY | {};{""};{"",a};{a};{a,b};{a,NULL};{aa};{NULL}
            NUMERIC_ARRAY | {-Infinity};{-10};{-1.00,1};{-1,2};{0};{0.5};{100};{Infinity};{NaN};{NULL}
            """)
    void storedFormsSortAsTheirValues(Kind kind, String ascending) {
        assertThat(Stream.of(ascending.split(";"))
                        .map(text -> Values.toBytes(TextForm.parse(text, Type.of(kind))))
                        .toList())
                .isSortedAccordingTo(Arrays::compareUnsigned);
    }
}
