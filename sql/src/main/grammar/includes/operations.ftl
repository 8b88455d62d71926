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

/** Gives null for what Riffle has nothing of. */
JAVACODE Statement AlterStatement() {
    if (!isWord(2, "table", "view", "materialized", "sink", "index", "function", "schema")) {
        return null;
    }
    expectWord("alter");
    String written = isWord(1, "materialized") ? "MATERIALIZED VIEW" : getToken(1).image.toUpperCase(Locale.ROOT);
    Statement.ObjectKind kind = ObjectKind("");
    SqlIdentifier name = CompoundIdentifier();
    List<Statement.Parameter> parameters = kind == Statement.ObjectKind.FUNCTION && isWord(1, "(") ? Parameters() : null;
    if (acceptWords("rename", "to")) {
        return new Statement.Rename(kind, name, parameters, SimpleIdentifier());
    }
    if ((kind == Statement.ObjectKind.TABLE || kind == Statement.ObjectKind.VIEW) && acceptWord("rename")) {
        refuse("ALTER " + written + " ... RENAME ", "constraint");
        acceptWord("column");
        SqlIdentifier column = SimpleIdentifier();
        expectWord("to");
        return new Statement.RenameColumn(kind, name, column, SimpleIdentifier());
    }
    if (kind == Statement.ObjectKind.TABLE) {
        return TableAction(name);
    }
    boolean isSink = kind == Statement.ObjectKind.SINK;
    if ((isSink || kind == Statement.ObjectKind.VIEW) && isWord(1, "pause", "resume")) {
        return new Statement.Pause(kind, name, getNextToken().image.equalsIgnoreCase("pause"));
    }
    if ((isSink || kind == Statement.ObjectKind.VIEW) && acceptWord("acknowledge")) {
        expectWord("errors");
        return new Statement.Acknowledge(kind, name);
    }
    if (!isSink) {
        throw Syntax.unsupported("ALTER " + written + " with anything but "
            + (written.startsWith("M") ? "PAUSE, RESUME, RENAME or ACKNOWLEDGE ERRORS" : "RENAME"), nextPos());
    }
    return new Statement.AlterSink(name, SinkOptions("set"));
}

JAVACODE Statement TableAction(SqlIdentifier table) {
    if (isWord(1, "set")) {
        return new Statement.SetTableOptions(table, SinkOptions("set"));
    }
    if (acceptWord("reset")) {
        return new Statement.ResetTableOptions(table, ParenthesizedSimpleIdentifierList());
    }
    if (acceptWords("release", "transaction")) {
        return new Statement.ReleaseTransaction(table, Syntax.text(PlainLiteral()));
    }
    refuse("ALTER TABLE ... ", "owner");
    String verb = getToken(1).image.toUpperCase(Locale.ROOT);
    expectWord("add", "drop", "alter");
    refuse("ALTER TABLE ... " + verb + " ", "constraint", "primary", "unique", "check", "foreign");
    acceptWord("column");
    if (verb.equals("ALTER")) {
        return ColumnAction(table, SimpleIdentifier());
    }
    if (verb.equals("DROP")) {
        boolean ifExists = acceptWords("if", "exists");
        SqlIdentifier dropped = SimpleIdentifier();
        refuse("DROP COLUMN with ", "cascade");
        acceptWord("restrict");
        return new Statement.DropColumn(table, dropped, ifExists);
    }
    Statement.IfExists ifExists = acceptWords("if", "not", "exists") ? Statement.IfExists.SKIP : Statement.IfExists.FAIL;
    List<SqlNodeList> keys = new ArrayList<SqlNodeList>();
    Statement.ColumnDefinition column = ColumnDefinition(keys);
    if (!keys.isEmpty()) {
        throw Syntax.unsupported("adding a column to the primary key", column.name().getParserPosition());
    }
    return new Statement.AddColumn(table, ifExists, column);
}

JAVACODE Statement ColumnAction(SqlIdentifier table, SqlIdentifier column) {
    if (acceptWord("type") || acceptWords("set", "data", "type")) {
        Token first = getToken(1);
        SqlNode type = PostgresType();
        if (isWord(1, "collate")) {
            Collate(type);
        }
        String typeText = TextSince(first);
        return new Statement.SetColumnType(table, column, typeText, acceptWord("using") ? Disjunction() : null);
    }
    boolean sets = isWord(1, "set");
    expectWord("set", "drop");
    if (acceptWord("default")) {
        return new Statement.SetColumnDefault(table, column, sets ? ColumnDefault() : null);
    }
    if (!acceptWords("not", "null")) {
        throw Syntax.unsupported("ALTER COLUMN with anything but TYPE, DEFAULT or NOT NULL", nextPos());
    }
    return new Statement.SetColumnRequired(table, column, sets);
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
        if (acceptWords("rename", "to")) {
            return new Statement.RenamePool(name, SimpleIdentifier());
        }
        return acceptWords("start", "over")
            ? (Statement) new Statement.StartPoolOver(name) : new Statement.AlterPool(name, SinkOptions("set"));
    }
    if (acceptWords("drop", "pool")) {
        boolean ifExists = acceptWords("if", "exists");
        return new Statement.DropPool(SimpleIdentifier(), ifExists);
    }
    return null;
}
