package io.riffle.core.expr;

import io.riffle.core.type.Collation;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;

/** The classes and cases of characters in a regular expression. Beyond ASCII they are drawn as the C library's C.UTF-8 draws them. */
final class CharacterClasses {
    private static final int LAST_ASCII = 0x7f;
    private static final int LAST_CONTROL = 0x9f;

    /** No plane beyond the first two has characters with a case. */
    private static final int LAST_CASED = 0x1ffff;

    /** Going through all of Unicode takes some milliseconds, so each class is made when it is first asked for. */
    private static final Map<String, Optional<CharacterSet>> MADE = new ConcurrentHashMap<>();

    private static final Map<String, IntPredicate> CLASSES = Map.ofEntries(
            Map.entry("alnum", Collation.DEFAULT::isLetterOrDigit),
            Map.entry("alpha", next -> Collation.DEFAULT.isLetterOrDigit(next) && !isDigit(next)),
            Map.entry("ascii", next -> next <= LAST_ASCII),
            Map.entry("blank", next -> next == ' ' || next == '\t'),
            Map.entry("cntrl", Character::isISOControl),
            Map.entry("digit", CharacterClasses::isDigit),
            Map.entry("graph", next -> isPrinted(next) && !isSpace(next)),
            Map.entry("lower", next -> Character.isLowerCase(next) || Character.toUpperCase(next) != next),
            Map.entry("print", CharacterClasses::isPrinted),
            Map.entry("punct", next -> isPrinted(next) && !isSpace(next) && !Collation.DEFAULT.isLetterOrDigit(next)),
            Map.entry("space", CharacterClasses::isSpace),
            Map.entry("upper", next -> Character.isUpperCase(next) || Character.toLowerCase(next) != next),
            Map.entry("word", next -> next == '_' || Collation.DEFAULT.isLetterOrDigit(next)),
            Map.entry("xdigit", next -> next <= LAST_ASCII && Character.digit(next, 16) >= 0));

    private CharacterClasses() {}

    /** A class such as {@code alpha}. */
    static Optional<CharacterSet> named(String name, Collation collation) {
        IntPredicate members = CLASSES.get(name);
        int last =
                name.equals("cntrl") ? LAST_CONTROL : collation == Collation.C ? LAST_ASCII : Character.MAX_CODE_POINT;
        return members == null
                ? Optional.empty()
                : MADE.computeIfAbsent(collation.spell(name), first -> Optional.of(CharacterSet.of(members, last)));
    }

    static CharacterSet inBothCases(CharacterSet set, Collation collation) {
        return set.withImages(collation::lower, collation::upper, LAST_CASED);
    }

    private static boolean isDigit(int character) {
        return character >= '0' && character <= '9';
    }

    /** A space that forbids a break is none, and nor are the separators of files and records. */
    private static boolean isSpace(int character) {
        return Character.isWhitespace(character) && (character < 0x1c || character >= ' ');
    }

    private static boolean isPrinted(int character) {
        return switch (Character.getType(character)) {
            case Character.UNASSIGNED,
                    Character.CONTROL,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }
}
