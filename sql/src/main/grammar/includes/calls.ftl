<#-- Calls of functions, in expressions and in FROM, and their windows. -->

/** A call from after its opening parenthesis. Each of its clauses, such as DISTINCT or FILTER, wraps it in a form, and OVER last. */
SqlNode FunctionRest(SqlIdentifier name) :
{
    final SqlParserPos pos = name.getParserPosition();
    final List<SqlNode> arguments = new ArrayList<SqlNode>();
    final String function = SpecialArguments(Util.last(name.names), arguments);
    boolean distinct = false;
    String nulls;
    SqlNode order = null;
    SqlNode call;
    SqlNode e;
}
{
    [
        <STAR> { arguments.add(SqlIdentifier.star(getPos())); }
    |
        [ <ALL> | <DISTINCT> { distinct = true; } ] Arguments(arguments)
    ]
    { nulls = WrittenNulls(); }
    [ order = OrderBy(true) ]
    <RPAREN>
    {
        call = Syntax.call(name, function, arguments);
        call = distinct ? Syntax.form("distinct", pos, call) : call;
        call = order == null ? call : Syntax.form("order", pos, call, order);
        if (acceptWords("within", "group", "(")) {
            call = Syntax.form("within", pos, call, OrderBy(true));
            expectWord(")");
        }
        nulls = nulls == null ? WrittenNulls() : nulls;
        call = nulls == null ? call : Syntax.form(nulls, pos, call);
    }
    [ <FILTER> <LPAREN> <WHERE> e = Disjunction() <RPAREN> { call = Syntax.form("filter", pos, call, e); } ]
    [ <OVER> ( e = SimpleIdentifier() | e = WindowSpecification() ) { call = Syntax.form("over", pos, call, e); } ]
    { return call; }
}

JAVACODE String WrittenNulls() {
    return acceptWords("ignore", "nulls") ? "ignore nulls" : acceptWords("respect", "nulls") ? "respect nulls" : null;
}


void Arguments(List<SqlNode> list) :
{
    SqlNode e;
}
{
    e = Argument() { list.add(e); } ( <COMMA> e = Argument() { list.add(e); } )*
}

/** One that is named is a form of its name and its value. */
SqlNode Argument() :
{
    final SqlNode e;
}
{
    e = Disjunction()
    {
        if (e instanceof SqlIdentifier && ((SqlIdentifier) e).isSimple() && (acceptWord("=>") || acceptWords(":", "="))) {
            SqlParserPos pos = e.getParserPosition();
            return Syntax.form("named", pos, Syntax.literal("string", e.toString(), pos), Disjunction());
        }
        return e;
    }
}

/** Reads arguments that are set apart by words, and gives the name of the plain function that takes them. */
JAVACODE String SpecialArguments(String name, List<SqlNode> arguments) {
    if (name.equals("extract")) {
        String field = getNextToken().image.replace("'", "");
        arguments.add(Syntax.literal("string", field, getPos()));
        expectWord("from");
    } else if (name.equals("position")) {
        SqlNode part = Concatenation();
        expectWord("in");
        arguments.add(Concatenation());
        arguments.add(part);
    } else if (name.equals("substring")) {
        arguments.add(Disjunction());
        if (!acceptWord(",")) {
            arguments.add(acceptWord("from", "similar") ? Disjunction() : Syntax.literal("number", "1", getPos()));
            acceptWord("for", "escape");
        }
    } else if (name.equals("overlay")) {
        do {
            arguments.add(Disjunction());
        } while (acceptWord("placing", "from", "for", ","));
    } else if (name.equals("trim")) {
        String function = acceptWord("leading") ? "ltrim" : acceptWord("trailing") ? "rtrim" : "btrim";
        acceptWord("both");
        if (!acceptWord("from")) {
            arguments.add(Disjunction());
            if (acceptWord("from")) {
                arguments.add(0, Disjunction());
            }
            acceptWord(",");
        }
        return function;
    }
    return name;
}

/** A call in FROM, from its opening parenthesis. */
SqlNode ImplicitTableFunctionCallArgs(SqlIdentifier name) :
{
    SqlNodeList keys = SqlNodeList.EMPTY;
    final List<SqlNode> arguments = new ArrayList<SqlNode>();
    SqlNode e;
}
{
    <LPAREN>
    [
        [ <TABLE> ] e = Argument() { arguments.add(Aliased(e)); }
        [ <PARTITION> <BY> { keys = isWord(1, "(") ? ParenthesizedSimpleIdentifierList() : SqlNodeList.of(SimpleIdentifier()); } ]
        [ <COMMA> Arguments(arguments) ]
        { arguments.addAll(keys); }
    ]
    <RPAREN>
    {
        List<SqlNode> operands = new ArrayList<SqlNode>(ImmutableList.of(Syntax.call(name, Util.last(name.names), arguments)));
        String form = acceptWords("with", "ordinality") ? "numbered rows" : "rows";
        SqlIdentifier alias = DeclaredColumns(operands);
        e = Syntax.form(form, name.getParserPosition(), operands);
        return alias == null ? e : SqlStdOperatorTable.AS.createCall(name.getParserPosition(), e, alias);
    }
}

/** A table or a subquery that is an argument, with its alias if it has one. */
JAVACODE SqlNode Aliased(SqlNode table) {
    boolean mayHaveAlias = table instanceof SqlIdentifier || table.isA(SqlKind.QUERY);
    if (!mayHaveAlias || !(acceptWord("as") || getToken(1).kind == IDENTIFIER || getToken(1).kind == QUOTED_IDENTIFIER)) {
        return table;
    }
    List<SqlNode> operands = new ArrayList<SqlNode>(ImmutableList.of(table, SimpleIdentifier()));
    if (isWord(1, "(")) {
        operands.addAll(ParenthesizedSimpleIdentifierList());
    }
    return SqlStdOperatorTable.AS.createCall(table.getParserPosition(), operands);
}

/** Reads an alias whose columns have types, if one follows. It adds their names and types in turn, and gives the alias, if any. */
JAVACODE SqlIdentifier DeclaredColumns(List<SqlNode> list) {
    int open = isWord(1, "as") ? 2 : 1;
    boolean hasAlias = getToken(open).kind == IDENTIFIER || getToken(open).kind == QUOTED_IDENTIFIER;
    open += hasAlias ? 1 : 0;
    if (open == 1 || !isWord(open, "(") || isWord(open + 2, ",", ")")) {
        return null;
    }
    acceptWord("as");
    SqlIdentifier alias = hasAlias ? SimpleIdentifier() : null;
    expectWord("(");
    do {
        list.add(SimpleIdentifier());
        list.add(PostgresType());
    } while (acceptWord(","));
    expectWord(")");
    return alias;
}

/** The SQL standard's spelling of the same. */
SqlNode TableFunctionCall() :
{
    final SqlIdentifier name;
    final SqlNode call;
}
{
    <TABLE> <LPAREN> name = CompoundIdentifier() call = ImplicitTableFunctionCallArgs(name) <RPAREN> { return call; }
}

/** The frame, if there is one, stands in the place of the lower bound: a form of its unit, with its two bounds and what it excludes. */
SqlWindow WindowSpecification() :
{
    final SqlParserPos pos;
    final List<SqlNode> partition = new ArrayList<SqlNode>();
    SqlIdentifier base = null;
    SqlNodeList order = SqlNodeList.EMPTY;
    SqlNode frame = null;
}
{
    <LPAREN>
    {
        pos = getPos();
        if (getToken(1).kind == QUOTED_IDENTIFIER || getToken(1).kind == IDENTIFIER && !isWord(1, "rows", "range", "groups")) {
            base = SimpleIdentifier();
        }
    }
    [ <PARTITION> <BY> Expressions(partition) ]
    [ order = OrderBy(true) ]
    {
        if (acceptWord("rows", "range", "groups")) {
            Token unit = token;
            SqlParserPos at = getPos();
            boolean hasEnd = acceptWord("between");
            SqlNode start = FrameBound();
            if (hasEnd) {
                expectWord("and");
            }
            SqlNode end = hasEnd ? FrameBound() : Syntax.form("current row", at);
            frame = Syntax.form(unit.image.toLowerCase(Locale.ROOT), at, start, end, Syntax.form(Exclusion(), at));
        }
    }
    <RPAREN>
    {
        return SqlWindow.create(null, base, new SqlNodeList(partition, pos), order, SqlLiteral.createBoolean(false, pos),
            frame, null, null, pos);
    }
}

JAVACODE String Exclusion() {
    if (!acceptWord("exclude") || acceptWords("no", "others")) {
        return "no others";
    }
    if (acceptWords("current", "row")) {
        return "current row";
    }
    expectWord("group", "ties");
    return token.image.toLowerCase(Locale.ROOT);
}

/** A form named "current row", "preceding" or "following". The last two hold their offset unless it is UNBOUNDED. */
JAVACODE SqlNode FrameBound() {
    SqlParserPos pos = nextPos();
    if (acceptWords("current", "row")) {
        return Syntax.form("current row", pos);
    }
    List<SqlNode> offset = acceptWord("unbounded") ? ImmutableList.<SqlNode>of() : ImmutableList.of(Disjunction());
    expectWord("preceding", "following");
    return Syntax.form(token.image.toLowerCase(Locale.ROOT), pos, offset);
}
