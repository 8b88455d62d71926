package io.riffle.app.importer;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;

/** A column of the table, and how its values may be spelt. */
record Target(String name, Spelling spelling) {
    /** The sorts of types that a file's text is treated differently for. */
    enum Spelling {
        INTEGER,
        NUMBER,
        DATE,
        JSON,
        ARRAY,
        TEXT,
        OTHER
    }

    /** Takes a type's name as the server gives it. */
    static Target of(String name, String type) {
        if (type.endsWith("[]")) {
            return new Target(name, Spelling.ARRAY);
        }
        return new Target(
                name,
                switch (type.split("[ (]", -1)[0]) {
                    case "smallint", "integer", "bigint" -> Spelling.INTEGER;
                    case "numeric", "real", "double" -> Spelling.NUMBER;
                    case "date", "timestamp" -> Spelling.DATE;
                    case "jsonb" -> Spelling.JSON;
                    case "text", "character" -> Spelling.TEXT;
                    default -> Spelling.OTHER;
                });
    }

    /** The column that a file's name stands for, or -1: that of the same name, or else the one that differs in case and spacing. */
    static int find(List<Target> targets, String name) {
        List<String> names = targets.stream().map(Target::name).toList();
        return names.contains(name)
                ? names.indexOf(name)
                : names.stream().map(Target::loose).toList().indexOf(loose(name));
    }

    private static String loose(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFKC)
                .strip()
                .toLowerCase(Locale.ROOT)
                .replaceAll("[\\s_-]+", "_");
    }
}
