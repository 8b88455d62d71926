package io.riffle.app.importer;

import java.util.Locale;

/** Why a file is not loaded. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Refusal(String template, Object... arguments) {
        super(String.format(Locale.ROOT, template, arguments), null, false, false);
    }

    static Refusal at(long line, String template, Object... arguments) {
        return new Refusal("line " + line + ": " + template, arguments);
    }
}
