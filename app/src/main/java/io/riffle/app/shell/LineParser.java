package io.riffle.app.shell;

import java.util.List;
import java.util.regex.Pattern;
import org.jline.reader.CompletingParsedLine;
import org.jline.reader.EOFError;
import org.jline.reader.ParsedLine;
import org.jline.reader.Parser;

/** Tells JLine whether Enter ends the input, and which word Tab completes. */
final class LineParser implements Parser {
    private static final Pattern COMMAND = Pattern.compile("(?is)\\\\.*|(help|quit|exit)\\s*;?");

    /** Whether it is for the shell itself, and so needs no semicolon. */
    static boolean isCommand(String input) {
        return COMMAND.matcher(input.strip()).matches();
    }

    @Override
    public ParsedLine parse(String line, int cursor, ParseContext context) {
        if (context == ParseContext.ACCEPT_LINE
                && !isCommand(line)
                && !Script.of(line).complete()) {
            throw new EOFError(-1, -1, "the statement goes on", "");
        }
        int start = Math.min(cursor, line.length());
        int end = start;
        while (start > 0 && (Script.isWordPart(line.charAt(start - 1)) || line.charAt(start - 1) == '"')) {
            start--;
        }
        return new Word(line, cursor, line.substring(start, end));
    }

    @Override
    public boolean isEscapeChar(char c) {
        return false;
    }

    private record Word(String line, int cursor, String word) implements CompletingParsedLine {
        @Override
        public int wordCursor() {
            return word.length();
        }

        @Override
        public int wordIndex() {
            return 0;
        }

        @Override
        public List<String> words() {
            return List.of(word);
        }

        @Override
        public CharSequence escape(CharSequence candidate, boolean complete) {
            return candidate;
        }

        @Override
        public int rawWordCursor() {
            return word.length();
        }

        @Override
        public int rawWordLength() {
            return word.length();
        }
    }
}
