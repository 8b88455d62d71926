<#-- The statements that concern a session. -->

/** Null if none of them comes next. */
JAVACODE Statement SessionStatement() {
    if (acceptWord("begin") || acceptWords("start", "transaction")) {
        acceptWord("work", "transaction");
        return new Statement.Begin(TransactionModes());
    }
    boolean commits = acceptWord("commit", "end");
    if (commits || acceptWord("rollback", "abort")) {
        acceptWord("work", "transaction");
        refuse("a savepoint, and ROLLBACK ", "to");
        return commits ? (Statement) new Statement.Commit() : new Statement.Rollback();
    }
    refuse("", "savepoint");
    return null;
}

/** Returns whether they say READ ONLY. Every transaction reads one snapshot, which serves for all levels but the highest. */
JAVACODE boolean TransactionModes() {
    boolean onlyReads = false;
    while (true) {
        if (acceptWords("isolation", "level")) {
            refuse("the isolation level ", "serializable");
            expectWord("read", "repeatable");
            expectWord("committed", "uncommitted", "read");
        } else if (acceptWord("read")) {
            onlyReads = isWord(1, "only");
            expectWord("only", "write");
        } else if (!acceptWords("not", "deferrable") && !acceptWord("deferrable", ",")) {
            return onlyReads;
        }
    }
}
