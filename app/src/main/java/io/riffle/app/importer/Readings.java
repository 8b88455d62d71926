package io.riffle.app.importer;

import org.jspecify.annotations.Nullable;

/**
 * What a text means under each of two customs, as SQL spells it, or null under one that it does not fit. For numbers the
 * customs are the decimal point and the decimal comma, and for dates the day first and the month first.
 */
record Readings(@Nullable String first, @Nullable String second) {
    static Readings plain(String text) {
        return new Readings(text, text);
    }
}
