/** A statement and the semicolon after it. */
Statement NextStatement() :
{
    Statement statement = null;
}
{
    {
        statement = SessionStatement();
        if (statement != null) {
            return EndOf(statement);
        }
        if (isWord(2, "pool") || (isWord(1, "show") && isWord(2, "pools"))) {
            statement = PoolStatement();
        }
        if (statement == null && isWord(1, "alter")) {
            statement = AlterStatement();
        }
        if (statement != null) {
            return EndOf(statement);
        }
        if (acceptWord("alter")) {
            refuse("ALTER ", "aggregate", "collation", "conversion", "database", "default", "domain", "event", "extension", "foreign",
                "group", "language", "large", "operator", "policy", "procedure", "publication", "role", "routine", "rule",
                "sequence", "server", "statistics", "subscription", "system", "tablespace", "text", "trigger", "type", "user");
            throw new ParseException();
        }
        refuse("", "analyze", "call", "checkpoint", "close", "cluster", "declare", "discard", "do", "execute", "fetch",
            "grant", "import", "listen", "load", "lock", "merge", "move", "notify", "prepare", "reassign", "refresh", "reindex",
            "revoke", "security", "truncate", "unlisten", "vacuum");
        if (acceptWord("create")) {
            statement = CreateStatement();
        } else if (acceptWord("drop")) {
            statement = DropStatement();
        } else if (acceptWord("show")) {
            statement = ShowStatement();
        } else if (acceptWord("describe")) {
            statement = new Statement.Describe(CompoundIdentifier());
        } else if (acceptWords("explain", "analyze")) {
            statement = Analysis();
        } else if (acceptWord("explain")) {
            refuse("EXPLAIN ", "verbose", "insert", "update", "delete", "create");
            if (isWord(1, "(") && !isWord(2, "select", "with", "values", "(")) {
                throw Syntax.unsupported("EXPLAIN with options", nextPos());
            }
            statement = acceptWords("materialized", "view") || acceptWord("view")
                ? (Statement) new Statement.ExplainView(Statement.ObjectKind.VIEW, CompoundIdentifier(), false)
                : new Statement.Explain(EmittingQuery());
        } else if (acceptWord("copy")) {
            statement = Copy();
        } else if (acceptWords("comment", "on")) {
            statement = Comment();
        } else if (isWord(1, "insert", "update", "delete")) {
            statement = Change();
        } else if (isWord(1, "select", "with", "values", "table", "(")) {
            statement = new Statement.Query(EmittingQuery());
        } else {
            throw new ParseException();
        }
        refuse("", "for");
    }
    ( <SEMICOLON> | <EOF> )
    { return statement; }
}

JAVACODE Statement Analysis() {
    boolean isSink = acceptWord("sink");
    if (!isSink && !acceptWords("materialized", "view") && !acceptWord("view")) {
        throw Syntax.unsupported("EXPLAIN ANALYZE of anything but a MATERIALIZED VIEW or a SINK", nextPos());
    }
    return new Statement.ExplainView(isSink ? Statement.ObjectKind.SINK : Statement.ObjectKind.VIEW, CompoundIdentifier(), true);
}

JAVACODE Statement ShowStatement() {
    if (acceptWord("topics")) {
        return new Statement.ShowTopics();
    }
    if (acceptWord("create")) {
        Statement.ObjectKind kind = ObjectKind("");
        return new Statement.ShowCreate(kind, CompoundIdentifier());
    }
    boolean onlyMaterialized = isWord(1, "materialized");
    return new Statement.Show(ObjectKind("s"), onlyMaterialized);
}

JAVACODE Statement Comment() {
    boolean isOnColumn = acceptWord("column");
    refuse("COMMENT ON ", "function", "sink");
    Statement.ObjectKind kind = isOnColumn ? null : ObjectKind("");
    SqlIdentifier name = CompoundIdentifier();
    if (isOnColumn && name.isSimple()) {
        throw Syntax.unexpected(getToken(1).image, ": a column needs the name of its relation before it", nextPos());
    }
    expectWord("is");
    String text = acceptWord("null") ? "" : Syntax.text(PlainLiteral());
    return isOnColumn
        ? new Statement.Comment(null, name.skipLast(1), name.getComponent(name.names.size() - 1), text)
        : new Statement.Comment(kind, name, null, text);
}

JAVACODE Statement.ObjectKind ObjectKind(String suffix) {
    if (acceptWord("table" + suffix)) {
        return Statement.ObjectKind.TABLE;
    }
    if (acceptWord("sink" + suffix)) {
        return Statement.ObjectKind.SINK;
    }
    if (acceptWord(suffix.isEmpty() ? "index" : "indexes")) {
        return Statement.ObjectKind.INDEX;
    }
    if (acceptWord("function" + suffix)) {
        return Statement.ObjectKind.FUNCTION;
    }
    if (suffix.isEmpty() && acceptWord("schema")) {
        return Statement.ObjectKind.SCHEMA;
    }
    refuse(getToken(0).image.toUpperCase(Locale.ROOT).replace("REPLACE", "CREATE") + " ", "access", "aggregate", "cast", "collation", "constraint", "conversion", "database", "domain", "event", "extension",
        "foreign", "global", "group", "language", "local", "operator", "owned", "policy", "procedure", "publication", "recursive",
        "role", "routine", "rule", "sequence", "server", "statistics", "subscription", "tablespace", "temp", "temporary",
        "text", "transform", "trigger", "type", "unique", "unlogged", "user");
    acceptWord("materialized");
    expectWord("view" + suffix);
    return Statement.ObjectKind.VIEW;
}

JAVACODE Statement CreateStatement() {
    boolean replace = acceptWords("or", "replace");
    SqlParserPos pos = nextPos();
    boolean materialized = getToken(1).image.equalsIgnoreCase("materialized");
    Statement.ObjectKind kind = ObjectKind("");
    if (kind == Statement.ObjectKind.FUNCTION) {
        return CreateFunction(replace);
    }
    if (kind == Statement.ObjectKind.INDEX && !replace) {
        return CreateIndex();
    }
    Statement.IfExists ifExists = replace ? Statement.IfExists.REPLACE
        : acceptWords("if", "not", "exists") ? Statement.IfExists.SKIP : Statement.IfExists.FAIL;
    SqlIdentifier name = CompoundIdentifier();
    if (kind == Statement.ObjectKind.VIEW) {
        return CreateView(name, ifExists, materialized);
    }
    if (replace && kind != Statement.ObjectKind.TABLE) {
        throw Syntax.unsupported("CREATE OR REPLACE " + kind, pos);
    }
    if (kind == Statement.ObjectKind.SCHEMA) {
        refuse("CREATE SCHEMA with ", "authorization", "create");
        return new Statement.CreateSchema(name, ifExists);
    }
    if (kind == Statement.ObjectKind.SINK) {
        expectWord("from");
        boolean ofErrors = acceptWords("errors", "of");
        return new Statement.CreateSink(name, ifExists, CompoundIdentifier(), ofErrors, SinkOptions("with"));
    }
    refuse("CREATE TABLE ", "as");
    return CreateTable(name, ifExists);
}

JAVACODE Statement CreateIndex() {
    acceptWord("concurrently");
    boolean skips = acceptWords("if", "not", "exists");
    SqlIdentifier name = !skips && isWord(1, "on") ? null : CompoundIdentifier();
    expectWord("on");
    SqlIdentifier relation = CompoundIdentifier();
    if (acceptWord("using")) {
        refuse("an index USING ", "hash", "gist", "spgist", "gin", "brin");
        expectWord("btree");
    }
    expectWord("(");
    List<Statement.IndexColumn> columns = new ArrayList<Statement.IndexColumn>();
    do {
        if (isWord(1, "(") || isWord(2, "(")) {
            throw Syntax.unsupported("an index on an expression", nextPos());
        }
        SqlIdentifier column = SimpleIdentifier();
        refuse("an index with ", "collate");
        boolean descending = !acceptWord("asc") && acceptWord("desc");
        boolean nullsFirst = acceptWords("nulls", "first") || (!acceptWords("nulls", "last") && descending);
        columns.add(new Statement.IndexColumn(column, io.riffle.core.batch.Direction.of(descending, nullsFirst)));
    } while (acceptWord(","));
    expectWord(")");
    refuse("an index with ", "include", "where", "with", "tablespace");
    return new Statement.CreateIndex(name, skips ? Statement.IfExists.SKIP : Statement.IfExists.FAIL, relation, columns);
}

Statement CreateView(SqlIdentifier name, Statement.IfExists ifExists, boolean materialized) :
{
    SqlNodeList columns = SqlNodeList.EMPTY;
    final List<Statement.Option> settings = new ArrayList<Statement.Option>();
    SqlNode query;
}
{
    [ columns = ParenthesizedSimpleIdentifierList() ]
    [ <WITH> <LPAREN> TableOption(settings) ( <COMMA> TableOption(settings) )* <RPAREN> ]
    <AS> query = EmittingQuery()
    {
        acceptWords("with", "data");
        return new Statement.CreateView(name, ifExists, materialized, columns, settings, query);
    }
}

Statement CreateTable(SqlIdentifier name, Statement.IfExists ifExists) :
{
    final List<Statement.ColumnDefinition> columns = new ArrayList<Statement.ColumnDefinition>();
    final List<SqlNodeList> keys = new ArrayList<SqlNodeList>();
    final List<Statement.Watermark> watermarks = new ArrayList<Statement.Watermark>();
    final List<Statement.Option> settings = new ArrayList<Statement.Option>();
}
{
    [ <LPAREN> TableElement(columns, keys, watermarks) ( <COMMA> TableElement(columns, keys, watermarks) )* <RPAREN> ]
    [ <WITH> <LPAREN> TableOption(settings) ( <COMMA> TableOption(settings) )* <RPAREN> ]
    { return new Statement.CreateTable(name, ifExists, columns, keys, watermarks, settings); }
}

JAVACODE void TableElement(List<Statement.ColumnDefinition> columns, List<SqlNodeList> keys, List<Statement.Watermark> watermarks) {
    if (acceptWords("watermark", "for")) {
        SqlIdentifier column = SimpleIdentifier();
        expectWord("as");
        watermarks.add(new Statement.Watermark(column, Disjunction()));
        return;
    }
    if (acceptWord("constraint")) {
        SimpleIdentifier();
    }
    refuse("", "unique", "check", "foreign", "like");
    if (acceptWords("primary", "key")) {
        keys.add(ParenthesizedSimpleIdentifierList());
        return;
    }
    columns.add(ColumnDefinition(keys));
}

JAVACODE Statement.ColumnDefinition ColumnDefinition(List<SqlNodeList> keys) {
    SqlIdentifier name = SimpleIdentifier();
    Token typeStart = getToken(1);
    SqlNode type = PostgresType();
    String typeText = TextSince(typeStart);
    SqlNode field = null;
    SqlNode metadata = null;
    SqlNode path = null;
    Statement.Default fallback = null;
    boolean required = false;
    while (true) {
        refuse("", "unique", "check", "references", "generated", "constraint");
        if (isWord(1, "collate")) {
            Token first = getToken(1);
            type = Collate(type);
            typeText += " " + TextSince(first);
        } else if (acceptWords("primary", "key")) {
            keys.add(SqlNodeList.of(name));
        } else if (acceptWords("not", "null")) {
            required = true;
        } else if (acceptWord("metadata")) {
            metadata = acceptWord("from") ? PlainLiteral()
                : Syntax.literal("string", name.getSimple(), name.getParserPosition());
        } else if (acceptWord("default")) {
            fallback = ColumnDefault();
        } else if (acceptWord("path")) {
            path = PlainLiteral();
        } else if (acceptWord("field")) {
            field = PlainLiteral();
        } else if (!acceptWord("null")) {
            break;
        }
    }
    return new Statement.ColumnDefinition(name, type, typeText, required, metadata, path, field, fallback);
}

JAVACODE Statement.Default ColumnDefault() {
    Token first = getToken(1);
    return new Statement.Default(Concatenation(), TextSince(first));
}

void TableOption(List<Statement.Option> settings) :
{
    SqlIdentifier name;
    SqlNode value;
}
{
    name = SimpleIdentifier() <EQ> value = PlainLiteral()
    { settings.add(new Statement.Option(name, value)); }
}

JAVACODE Statement DropStatement() {
    Statement.ObjectKind kind = ObjectKind("");
    if (kind == Statement.ObjectKind.FUNCTION) {
        return DropFunction();
    }
    if (kind == Statement.ObjectKind.INDEX) {
        acceptWord("concurrently");
    }
    boolean ifExists = acceptWords("if", "exists");
    List<SqlIdentifier> names = new ArrayList<SqlIdentifier>();
    do {
        names.add(CompoundIdentifier());
    } while (acceptWord(","));
    boolean cascade = !acceptWord("restrict") && acceptWord("cascade");
    return new Statement.Drop(kind, names, ifExists, cascade);
}
