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
        if (!commits && acceptWord("to")) {
            return new Statement.RollbackTo(SavepointName());
        }
        return commits ? (Statement) new Statement.Commit() : new Statement.Rollback();
    }
    if (acceptWord("savepoint")) {
        return new Statement.Savepoint(SimpleIdentifier().getSimple());
    }
    if (acceptWord("release")) {
        return new Statement.ReleaseSavepoint(SavepointName());
    }
    if (acceptWord("set")) {
        return SetStatement();
    }
    if (acceptWord("reset")) {
        return acceptWord("all") ? (Statement) new Statement.ResetAll() : new Statement.Set("RESET", SettingName(), null, false);
    }
    if (isWord(1, "show") && !isWord(2, "create", "tables", "views", "materialized", "indexes", "sinks", "functions", "topics", "pools", ";", "")) {
        getNextToken();
        return new Statement.ShowSetting(acceptWord("all") ? null : SettingName());
    }
    if (acceptWord("deallocate")) {
        acceptWord("prepare");
        return new Statement.Deallocate(acceptWord("all") ? null : SimpleIdentifier().getSimple());
    }
    if (acceptWords("discard", "all")) {
        return new Statement.DiscardAll();
    }
    if (acceptWords("close", "all")) {
        return new Statement.CloseAll();
    }
    return acceptWords("unlisten", "*") ? new Statement.Unlisten() : null;
}

JAVACODE String SavepointName() {
    if (!isWord(2, ";", "")) {
        acceptWord("savepoint");
    }
    return SimpleIdentifier().getSimple();
}

/** Returns whether they say READ ONLY, or null if they do not say. One snapshot serves for all levels but the highest. */
JAVACODE Boolean TransactionModes() {
    Boolean onlyReads = null;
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

JAVACODE Statement SetStatement() {
    boolean isDefault = acceptWords("session", "characteristics", "as", "transaction");
    if (isDefault || acceptWord("transaction")) {
        Boolean onlyReads = TransactionModes();
        String prefix = isDefault ? "default_" : "";
        return onlyReads == null
            ? new Statement.Set("SET", prefix + "transaction_isolation", null, !isDefault)
            : new Statement.Set("SET", prefix + "transaction_read_only", onlyReads.toString(), !isDefault);
    }
    boolean isLocal = acceptWord("local");
    acceptWord("session");
    refuse("SET ", "role", "authorization", "constraints");
    boolean isSpelled = isWord(1, "time", "names", "schema");
    String name = acceptWord("names") ? "client_encoding" : acceptWord("schema") ? "search_path" : SettingName();
    if (!isSpelled) {
        expectWord("to", "=");
    }
    if (acceptWord("default") || (isSpelled && acceptWord("local"))) {
        return new Statement.Set("SET", name, null, isLocal);
    }
    List<String> values = new ArrayList<String>();
    do {
        String value = SettingValue();
        values.add(name.equals("search_path") && !value.matches("[a-z_][a-z_0-9]*") ? Syntax.quoted(value) : value);
    } while (acceptWord(","));
    return new Statement.Set("SET", name, String.join(", ", values), isLocal);
}

JAVACODE String SettingName() {
    if (acceptWords("time", "zone")) {
        return "timezone";
    }
    if (acceptWords("transaction", "isolation", "level")) {
        return "transaction_isolation";
    }
    return String.join(".", CompoundIdentifier().names);
}

/** A word, a string or a number. */
JAVACODE String SettingValue() {
    if (acceptWord("on")) {
        return "on";
    }
    if (getToken(1).kind == IDENTIFIER || getToken(1).kind == QUOTED_IDENTIFIER) {
        return SimpleIdentifier().getSimple();
    }
    return (acceptWord("-", "+") ? token.image : "") + Syntax.text(PlainLiteral());
}
