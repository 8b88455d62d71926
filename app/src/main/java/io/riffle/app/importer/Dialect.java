package io.riffle.app.importer;

import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how a file is written. What they leave open is found from the file, or refused. */
final class Dialect {
    enum Format {
        CSV,
        JSON
    }

    enum DecimalSeparator {
        POINT,
        COMMA
    }

    enum DateOrder {
        DMY,
        MDY
    }

    enum TimestampUnit {
        SECONDS,
        MILLISECONDS,
        MICROSECONDS,
        NANOSECONDS,
        /** Days since 30 December 1899. */
        SPREADSHEET
    }

    @Option(
            names = "--format",
            paramLabel = "csv|json",
            description = "JSON is an object on each line, or an array of objects.")
    @Nullable
    Format format;

    @Option(names = "--encoding", paramLabel = "NAME", description = "Such as utf-8, utf-16le or windows-1251.")
    @Nullable
    Charset encoding;

    @Option(
            names = "--separator",
            paramLabel = "CHAR",
            description = "What stands between the fields of CSV; tab for a tab.")
    @Nullable
    String separator;

    @Option(names = "--no-header", description = "The CSV has no header, and the table's columns in their order.")
    boolean noHeader;

    @Option(
            names = "--ignore-extra-columns",
            description = "Loads CSV that has columns that the table lacks, and lacks some that it has.")
    boolean ignoreExtraColumns;

    @Option(
            names = "--null",
            paramLabel = "TEXT",
            description = "Text that stands for NULL, such as NA. May be repeated.")
    List<String> nulls = new ArrayList<>();

    @Option(names = "--decimal-separator", paramLabel = "point|comma", description = "Settles numbers such as 1,234.")
    @Nullable
    DecimalSeparator decimalSeparator;

    @Option(names = "--date-order", paramLabel = "dmy|mdy", description = "Settles dates such as 01/02/2024.")
    @Nullable
    DateOrder dateOrder;

    @Option(
            names = "--timestamp-unit",
            paramLabel = "UNIT",
            description =
                    "For dates and timestamps that are numbers: seconds, milliseconds, microseconds or nanoseconds since 1970, or spreadsheet.")
    @Nullable
    TimestampUnit timestampUnit;
}
