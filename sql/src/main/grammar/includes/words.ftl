<#-- Words that PostgreSQL does not reserve reach the parser as identifiers, and are told apart by their text. -->

JAVACODE boolean isWord(int ahead, String... words) {
    Token next = getToken(ahead);
    return next.kind != QUOTED_IDENTIFIER && Syntax.isOneOf(next.image, words);
}

JAVACODE boolean acceptWord(String... words) {
    boolean found = isWord(1, words);
    if (found) {
        getNextToken();
    }
    return found;
}

/** Takes the words if they all come next, in this order. */
JAVACODE boolean acceptWords(String... words) {
    for (int i = 0; i < words.length; i++) {
        if (!isWord(i + 1, words[i])) {
            return false;
        }
    }
    for (int i = 0; i < words.length; i++) {
        getNextToken();
    }
    return true;
}

JAVACODE void expectWord(String... words) {
    if (!acceptWord(words)) {
        throw new ParseException();
    }
}

JAVACODE SqlParserPos nextPos() {
    Token next = getToken(1);
    return new SqlParserPos(next.beginLine, next.beginColumn, next.endLine, next.endColumn);
}

/** The tokens from one to the last that was taken, with one space wherever they stood apart. */
JAVACODE String TextSince(Token first) {
    StringBuilder text = new StringBuilder(first.image);
    for (Token last = first; last != token; last = last.next) {
        boolean touches = last.next.beginLine == last.endLine && last.next.beginColumn == last.endColumn + 1;
        text.append(touches ? "" : " ").append(last.next.image);
    }
    return text.toString();
}

/** Refuses, by its name, a construct that PostgreSQL has and that starts with one of the words. */
JAVACODE void refuse(String prefix, String... words) {
    if (isWord(1, words)) {
        throw Syntax.unsupported(prefix + getToken(1).image.toUpperCase(Locale.ROOT), nextPos());
    }
}
