package io.riffle.core.type;

import java.util.function.IntUnaryOperator;

/** Which characters are letters, and what their cases are. Text sorts by code point under both. */
public enum Collation {
    /** PostgreSQL's "C.UTF-8": Unicode's letters, and its simple mapping of one character to one. */
    DEFAULT(""),
    /** Only the letters of ASCII. */
    C(" collate \"C\"");

    private static final int ASCII = 128;

    private final String suffix;

    Collation(String suffix) {
        this.suffix = suffix;
    }

    /** What plans call a function that goes by this collation. */
    public String spell(String function) {
        return function + suffix;
    }

    /** The name of a function as it is written. */
    public static String withoutSuffix(String function) {
        return function.replace(C.suffix, "");
    }

    public int lower(int character) {
        return knows(character) ? Character.toLowerCase(character) : character;
    }

    public int upper(int character) {
        return knows(character) ? Character.toUpperCase(character) : character;
    }

    public String lower(String text) {
        return map(text, this::lower);
    }

    public String upper(String text) {
        return map(text, this::upper);
    }

    public boolean isLetterOrDigit(int character) {
        return knows(character) && (Character.isAlphabetic(character) || Character.isDigit(character));
    }

    private boolean knows(int character) {
        return this == DEFAULT || character < ASCII;
    }

    private static String map(String text, IntUnaryOperator change) {
        StringBuilder changed = new StringBuilder(text.length());
        for (int at = 0; at < text.length(); ) {
            int next = text.codePointAt(at);
            changed.appendCodePoint(change.applyAsInt(next));
            at += Character.charCount(next);
        }
        return changed.toString();
    }
}
