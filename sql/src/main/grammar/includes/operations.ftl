List<Statement.Option> SinkOptions(String word) :
{
    final List<Statement.Option> settings = new ArrayList<Statement.Option>();
}
{
    { expectWord(word); }
    <LPAREN> TableOption(settings) ( <COMMA> TableOption(settings) )* <RPAREN>
    { return settings; }
}

Statement EndOf(Statement statement) :
{
}
{
    ( <SEMICOLON> | <EOF> )
    { return statement; }
}

/** Gives null for anything but a sink or a materialized view. */
JAVACODE Statement AlterStatement() {
    boolean isSink = acceptWords("alter", "sink");
    if (!isSink && !acceptWords("alter", "materialized", "view")) {
        return null;
    }
    Statement.ObjectKind kind = isSink ? Statement.ObjectKind.SINK : Statement.ObjectKind.VIEW;
    SqlIdentifier name = CompoundIdentifier();
    if (acceptWord("acknowledge")) {
        expectWord("errors");
        return new Statement.Acknowledge(kind, name);
    }
    boolean pauses = acceptWord("pause");
    if (pauses || acceptWord("resume")) {
        return new Statement.Pause(kind, name, pauses);
    }
    if (!isSink) {
        throw Syntax.unsupported("ALTER MATERIALIZED VIEW with anything but PAUSE, RESUME or ACKNOWLEDGE ERRORS", nextPos());
    }
    return new Statement.AlterSink(name, SinkOptions("set"));
}

/** Gives null for anything but a statement on pools. */
JAVACODE Statement PoolStatement() {
    if (acceptWords("show", "pools")) {
        return new Statement.ShowPools();
    }
    if (acceptWords("create", "pool")) {
        boolean skips = acceptWords("if", "not", "exists");
        SqlIdentifier name = SimpleIdentifier();
        return new Statement.CreatePool(
            name, skips, isWord(1, "with") ? SinkOptions("with") : new ArrayList<Statement.Option>());
    }
    if (acceptWords("alter", "pool")) {
        SqlIdentifier name = SimpleIdentifier();
        return acceptWords("start", "over")
            ? (Statement) new Statement.StartPoolOver(name) : new Statement.AlterPool(name, SinkOptions("set"));
    }
    if (acceptWords("drop", "pool")) {
        boolean ifExists = acceptWords("if", "exists");
        return new Statement.DropPool(SimpleIdentifier(), ifExists);
    }
    return null;
}
