package io.riffle.compaction.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.compaction.NumbersTest;
import io.riffle.compaction.catalog.Catalogs;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class CompactCommandTest extends NumbersTest {
    private record Result(int exitCode, String out, String err) {}

    @Test
    void aDryRunChangesNothingAndARealOneSaysWhatItDid() {
        appendShuffled(0, 1000);
        appendShuffled(1000, 2000);

        Result dry = run("shop.numbers", "--dry-run", "--expire-older-than", "0s");
        assertThat(dry.out).matches("Would rewrite 2 files \\(.* KiB, 2,000 rows\\)\\R");
        assertThat(files(table)).hasSize(2);
        assertThat(table.snapshots()).hasSize(2);

        Result real = run(
                "shop.numbers", "--catalog", "riffle", "-c", "uri=jdbc:sqlite:" + Catalogs.defaultDatabase(directory));
        assertThat(real.exitCode).isZero();
        assertThat(real.out).matches("Rewrote 2 files .* into 1 file \\(.* KiB, 2,000 rows\\), and spilled 0 B\\R");
        assertThat(real.err).contains("Group 1 of 1: sorting 2,000 rows", "merging");
        assertThat(numbers()).isEqualTo(range(0, 2000));
        assertThat(table.snapshots()).hasSize(3);

        assertThat(run("shop.numbers", "--expire-older-than", "0s").out.lines())
                .containsExactly("Nothing to compact", "Expired 2 snapshots");
    }

    @Test
    void aFailedGroupIsOneLineWithItsReason() {
        appendShuffled(0, 1000);

        Result result = run("shop.numbers", "--memory", "8kB", "--spill-quota", "1KiB");

        assertThat(result.exitCode).isEqualTo(1);
        assertThat(result.err.lines().filter(line -> !line.startsWith("Group")))
                .singleElement()
                .asString()
                .startsWith("error: cannot rewrite 1 file")
                .endsWith("quota of 1024 bytes [spill_quota]");
    }

    @Test
    void mistakesAreOneLineEach() {
        assertError(run("shop.nope"), 1, "the catalog riffle has no table shop.nope");
        assertError(run("shop.numbers", "--catalog", "other"), 1, "the catalog other has no table shop.numbers");
        assertError(run("numbers"), 2, "an Iceberg table is named NAMESPACE.TABLE");
        assertError(run("shop.numbers", "--threads", "0"), 2, "the number of threads must be positive, and is 0");
        assertError(
                run("shop.numbers", "-c", "uri=jdbc:sqlite:" + directory.resolve("typo.db")),
                1,
                "there is no catalog at");
        assertError(
                run("shop.numbers", "-c", "uri=somewhere"), 1, "cannot open the Iceberg catalog riffle: its uri must");
        assertError(run("shop.numbers", "-c", "type=hive"), 1, "cannot open the Iceberg catalog riffle");
        assertThat(directory.resolve("typo.db")).doesNotExist();
        assertThat(run("shop.numbers", "--target-size", "big").err).contains("'big' is not a size such as 512MB");
    }

    private static void assertError(Result result, int exitCode, String start) {
        assertThat(result.err.lines()).singleElement().asString().startsWith("error: " + start);
        assertThat(result.exitCode).isEqualTo(exitCode);
    }

    private Result run(String... arguments) {
        List<String> all = new ArrayList<>(List.of(arguments));
        all.addAll(List.of("--data-dir", directory.toString(), "--spill-dir", directory + "/spill"));
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = new CommandLine(new CompactCommand())
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(all.toArray(String[]::new));
        return new Result(exitCode, out.toString(), err.toString());
    }
}
