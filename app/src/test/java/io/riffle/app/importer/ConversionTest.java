package io.riffle.app.importer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.app.harness.Client;
import io.riffle.app.shell.ProgressBar;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** Files as people save them, and the JSON Lines that are sent for them. */
class ConversionTest {
    private static final List<Target> TARGETS = List.of(
            Target.of("id", "integer"),
            Target.of("full_name", "text"),
            Target.of("amount", "numeric(9,2)"),
            Target.of("day", "date"));
    private static final String CLEAN =
            "id,full_name,amount,day\n1000,\"Zoë, Pat\",1234.5,2024-01-02\n2,,-0.25,2024-02-29\n";
    private static final List<String> ROWS = List.of("1000|Zoë, Pat|1234.5|2024-01-02", "2||-0.25|2024-02-29");

    @TempDir
    Path directory;

    /** A NULL is shown as nothing, and an empty text as two quotes. */
    private List<String> rows(byte[] bytes, String options) throws IOException {
        Dialect dialect = new Dialect();
        new CommandLine(dialect)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .parseArgs(options == null ? new String[0] : options.split(" "));
        Conversion.run(
                Files.write(directory.resolve("file"), bytes),
                dialect,
                TARGETS,
                directory,
                new ProgressBar(null),
                note -> {});
        return Files.readAllLines(Spool.rows(directory)).stream()
                .map(Client.JSON::readTree)
                .map(row -> TARGETS.stream()
                        .map(target -> !row.hasNonNull(target.name())
                                ? ""
                                : row.get(target.name()).asString().replaceFirst("^$", "\"\""))
                        .collect(Collectors.joining("|")))
                .toList();
    }

    private static byte[] file(String text) {
        return text.replace("¶", "\n").replace("→", "\t").getBytes(UTF_8);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            id;full_name;amount;day¶1.000;Zoë, Pat;1.234,5;02.01.2024¶2;;-0,25;29.02.2024                                  |
            Day →AMOUNT→Full Name→Id¶1/2/2024→1,234.5→Zoë, Pat→1,000¶¶ ¶2/29/2024→(0.25)→→2.0¶→→→¶                          |
            Orders, 2024¶id¶¶id, full_name, amount, day,¶1e3, "Zoë, Pat", 1 234.5, 2 Jan 2024,¶2,,0.25-,"February 29, 2024", |
            sep=;¶"id";"full_name";"amount";"day";"more"¶"1000";"Zoë, Pat";"1234.5";"2024/01/02";"x"¶"2";"";"−0.25";"20240229";"" |
            1000:Zoë, Pat:1234.5:2024-01-02¶2:NA:-0.25:2024-02-29                                                           | --no-header --separator : --null NA
            {"ID":1000,"full_name":"Zoë, Pat","amount":1234.5,"day":"02/01/2024"}¶¶{"id":"2","amount":-0.25,"day":"29/02/2024","more":[1]} |
            [{"id":1000,"full_name":"Zoë, Pat","amount":1234.5,"day":"2024-01-02"},¶{"id":2,"full_name":null,"amount":-0.25,"day":"2024-02-29"}] |
            """)
    void aVariantGivesTheRowsOfTheCleanFile(String text, String options) throws IOException {
        assertThat(rows(file(text), options)).isEqualTo(ROWS);
    }

    @ParameterizedTest
    @CsvSource({
        "UTF-8, true",
        "UTF-8, false",
        "UTF-16LE, true",
        "UTF-16BE, true",
        "UTF-32BE, true",
        "UTF-32LE, true",
        "windows-1252, false"
    })
    void theEncodingIsFound(Charset charset, boolean marked) throws IOException {
        ByteArrayOutputStream gzipped = new ByteArrayOutputStream();
        byte[] bytes = ((marked ? "\uFEFF" : "") + CLEAN.replace("\n", "\r\n")).getBytes(charset);
        try (GZIPOutputStream out = new GZIPOutputStream(gzipped)) {
            out.write(bytes);
        }

        assertThat(rows(bytes, null)).isEqualTo(ROWS);
        assertThat(rows(gzipped.toByteArray(), null)).isEqualTo(ROWS);
    }

    @Test
    void anotherScriptOrAMixtureIsNotTakenForWindows1252() throws IOException {
        byte[] russian = "id,full_name\n1,Привет\n".getBytes("windows-1251");
        byte[] damaged = ("\uFEFFid,full_name\n1,Zoë\n2,?\n").getBytes(UTF_8);
        damaged[damaged.length - 2] = (byte) 0xEB;
        byte[] unmarked = CLEAN.getBytes(StandardCharsets.UTF_16LE);

        assertThatThrownBy(() -> rows(russian, null))
                .hasMessageStartingWith("the file is not UTF-8, and may be WINDOWS-1251")
                .hasMessageEndingWith("--encoding");
        assertThatThrownBy(() -> rows(damaged, null)).hasMessageStartingWith("line 3: the bytes are not UTF-8");
        assertThatThrownBy(() -> rows(unmarked, null))
                .hasMessageStartingWith("line 1: the bytes are not")
                .hasMessageEndingWith("--encoding");
        assertThat(rows(unmarked, "--encoding UTF-16LE")).isEqualTo(ROWS);
        assertThat(rows(russian, "--encoding windows-1251")).containsExactly("1|Привет||");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '!', quoteCharacter = '`', textBlock = """
            id,day¶1,01/02/2024             ! line 2: column "day": "01/02/2024" can be 2024-02-01 or 2024-01-02 ! --date-order mdy ! 1|||2024-01-02
            day¶13/1/2024¶1/13/2024¶1/2/2024 ! line 4: column "day"                                              !                  !
            id;amount¶1;1.234               ! line 2: column "amount": "1.234" can be 1.234 or 1234              ! --decimal-separator comma ! 1||1234|
            id,amount¶1,"1,234"             ! line 2: column "amount": "1,234" can be 1234 or 1.234              ! --decimal-separator point ! 1||1234|
            id¶12.000                       ! line 2: column "id": "12.000" can be 12.000 or 12000               ! --decimal-separator point ! 12|||
            id,day¶1,45351                  ! line 2: column "day": 45351 is a number                            ! --timestamp-unit spreadsheet ! 1|||2024-02-29 00:00:00
            {"day":1709208000}              ! line 1: column "day": 1709208000 is a number                       ! --timestamp-unit seconds ! |||2024-02-29 12:00:00
            id,amout¶1,2                    ! line 1: the header has "amout", which the table lacks              ! --ignore-extra-columns ! 1|||
            1,"",2.125,                     ! line 1: no header names any of the table's columns                 ! --no-header ! 1|""|2.125|
            id,day¶1,1/2/24                 ! line 2: column "day": "1/2/24" does not say its century            ! !
            id,full_name¶1,"a¶b"¶2,c,d      ! line 4: expected 2 fields but found 3                              ! !
            id,full_name¶1,a¶2              ! line 3: expected 2 fields but found 1                              ! !
            id,full_name¶1,a¶2,"b¶3,c       ! line 3: a quote is not closed                                      ! !
            id,ID¶1,2                       ! line 1: the header names column "id" twice                         ! !
            {"id":1}¶{"id":2¶{"id":3}       ! line 2: malformed JSON                                             ! !
            {"rows":[{"id":1}]}             ! line 1: the object has none of the table's columns                 ! !
            ¶                               ! the file is empty                                                  ! !
            """)
    void aRefusalNamesTheLineAndTheOptionThatSettlesIt(String text, String message, String options, String row)
            throws IOException {
        assertThatThrownBy(() -> rows(file(text), null))
                .isInstanceOf(Refusal.class)
                .hasMessageStartingWith(message)
                .hasMessageContaining(options == null ? "" : options.split(" ")[0]);
        if (options != null) {
            assertThat(rows(file(text), options)).containsExactly(row);
        }
    }
}
