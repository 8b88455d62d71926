package io.riffle.app.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PrinterTest {
    private static final String ROWS = """
            [9007199254740993, "日本"], [1.50, ""], [1e+100, "a,\\"b\\"\\nc"], [null, null]""";
    private static final String CONTROLS = "\u001b[2J\r\b\u007f\u009b\u202e";

    private static String print(Printer.Format format, UnaryOperator<String> csvField, String rows) {
        Api.Result result = Api.JSON.readValue("""
                {"command": "SELECT", "columns": [{"name": "n", "type": "numeric"}, {"name": "t", "type": "text"}],
                 "rows": [%s], "row_count": 0, "error_count": 0}""".formatted(rows), Api.Result.class);
        StringWriter text = new StringWriter();
        new Printer(format, new PrintWriter(text), new PrintWriter(text), csvField).result(result);
        return text.toString();
    }

    @Test
    void aTableAlignsNumbersRightAndWideCharactersByTheirCells() {
        assertThat(print(Printer.Format.TABLE, UnaryOperator.identity(), ROWS)).isEqualToNormalizingNewlines("""
                                n | t
                ------------------+--------
                 9007199254740993 | 日本
                             1.50 |
                           1e+100 | a,"b"+
                                  | c
                             NULL | NULL
                (4 rows)
                """);
    }

    @Test
    void anArrayOrAnObjectIsPrintedAsItsJson() {
        assertThat(print(Printer.Format.CSV, UnaryOperator.identity(), "[1, [1.50, {\"a\": null}]]"))
                .isEqualToNormalizingNewlines("n,t\n1,\"[1.50,{\"\"a\"\":null}]\"\n");
    }

    @Test
    void csvTellsNullFromEmptyText() {
        assertThat(print(Printer.Format.CSV, UnaryOperator.identity(), ROWS))
                .isEqualToNormalizingNewlines("n,t\n9007199254740993,日本\n1.50,\"\"\n1e+100,\"a,\"\"b\"\"\nc\"\n,\n");
    }

    @ParameterizedTest
    @EnumSource
    void aNumberKeepsThousandsOfDigits(Printer.Format format) {
        String number = "1234567890".repeat(300) + ".500";

        assertThat(print(format, UnaryOperator.identity(), "[" + number + ", null]"))
                .contains(number);
    }

    @ParameterizedTest
    @EnumSource
    void noControlCharacterReachesATerminal(Printer.Format format) {
        String printed = print(format, Printable::of, "[1, " + Api.JSON.writeValueAsString(CONTROLS) + "]");

        assertThat(printed.lines()).allMatch(line -> line.matches("[ -~]*"));
        assertThat(printed).containsIgnoringCase("\\u001b[2J");
    }

    @Test
    void escapedJsonReadsBackAsTheSameText() {
        String printed =
                print(Printer.Format.JSON, Printable::of, "[true, " + Api.JSON.writeValueAsString(CONTROLS) + "]");

        assertThat(Api.JSON.readTree(printed)).isEqualTo(Api.JSON.valueToTree(Map.of("n", true, "t", CONTROLS)));
    }
}
