<#-- Calls of functions, in expressions and in FROM, and their windows. -->

/** A call from after its opening parenthesis. DISTINCT, ORDER BY, FILTER and OVER wrap it, in that order. */
SqlNode FunctionRest(SqlIdentifier name) :
{
    final SqlParserPos pos = name.getParserPosition();
    final List<SqlNode> arguments = new ArrayList<SqlNode>();
    final String function = SpecialArguments(Util.last(name.names), arguments);
    boolean distinct = false;
    SqlNode order = null;
    SqlNode call;
    SqlNode e;
}
{
    [
        <STAR> { arguments.add(SqlIdentifier.star(getPos())); }
    |
        [ <ALL> | <DISTINCT> { distinct = true; } ] Expressions(arguments)
    ]
    [ order = OrderBy(true) ]
    <RPAREN>
    {
        refuse("", "within");
        call = Syntax.call(name, function, arguments);
        call = distinct ? Syntax.form("distinct", pos, call) : call;
        call = order == null ? call : Syntax.form("order", pos, call, order);
    }
    [ <FILTER> <LPAREN> <WHERE> e = Disjunction() <RPAREN> { call = Syntax.form("filter", pos, call, e); } ]
    [ <OVER> ( e = SimpleIdentifier() | e = WindowSpecification() ) { call = Syntax.form("over", pos, call, e); } ]
    { return call; }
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
            arguments.add(acceptWord("from") ? Disjunction() : Syntax.literal("number", "1", getPos()));
            acceptWord("for");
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
    final List<SqlNode> arguments = new ArrayList<SqlNode>();
    SqlNode e;
}
{
    <LPAREN>
    [
        [ <TABLE> ] e = Disjunction() { arguments.add(e); }
        [ <COMMA> Expressions(arguments) ]
    ]
    <RPAREN>
    {
        e = Syntax.call(name, Util.last(name.names), arguments);
        return Syntax.form(acceptWords("with", "ordinality") ? "numbered rows" : "rows", name.getParserPosition(), e);
    }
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

/** The frame, if there is one, stands in the place of the lower bound: a form of its unit, with its two bounds. */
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
        refuse("a frame in ", "groups");
        if (acceptWord("rows", "range")) {
            Token unit = token;
            SqlParserPos at = getPos();
            boolean hasEnd = acceptWord("between");
            SqlNode start = FrameBound();
            if (hasEnd) {
                expectWord("and");
            }
            frame = Syntax.form(unit.image.toLowerCase(Locale.ROOT), at, start, hasEnd ? FrameBound() : Syntax.form("current row", at));
            refuse("a frame with ", "exclude");
        }
    }
    <RPAREN>
    {
        return SqlWindow.create(null, base, new SqlNodeList(partition, pos), order, SqlLiteral.createBoolean(false, pos),
            frame, null, null, pos);
    }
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
