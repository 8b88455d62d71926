/** Adds DISTINCT ON, whose expressions become a keyword of the select, and clauses without FROM. */
SqlSelect SqlSelect() :
{
    final SqlParserPos pos;
    final List<SqlNode> hints = new ArrayList<SqlNode>();
    final List<SqlNode> keywords = new ArrayList<SqlNode>();
    final List<SqlNode> items = new ArrayList<SqlNode>();
    List<SqlNode> on = new ArrayList<SqlNode>();
    SqlNode from = null;
    SqlNode where = null;
    SqlNodeList groupBy = null;
    SqlNode having = null;
    SqlNodeList windows = null;
    SqlNode qualify = null;
}
{
    <SELECT> { pos = getPos(); }
    [ <HINT_BEG> AddHint(hints) ( [ <COMMA> ] AddHint(hints) )* <COMMENT_END> ]
    [
        <ALL>
    |
        <DISTINCT> [ <ON> <LPAREN> Expressions(on) <RPAREN> ]
        { keywords.add(Syntax.form("distinct", pos, on)); }
    ]
    AddSelectItem(items) ( LOOKAHEAD(1) <COMMA> AddSelectItem(items) )*
    [ <FROM> from = FromClause() ]
    [ where = Where() ]
    [ groupBy = GroupBy() ]
    [ having = Having() ]
    [ windows = Window() ]
    [ qualify = Qualify() ]
    {
        return new SqlSelect(pos, new SqlNodeList(keywords, pos), new SqlNodeList(items, pos), from, where, groupBy,
            having, windows, qualify, null, null, null, new SqlNodeList(hints, pos));
    }
}

/** What stands in parentheses in FROM. Adds ORDER BY and LIMIT after a query that itself starts with a parenthesis. */
SqlNode ExprOrJoinOrOrderedQuery(ExprContext exprContext) :
{
    SqlNode e;
}
{
    e = ExprOrJoinOrOrderedQueryOfCalcite(exprContext)
    { return e.isA(SqlKind.QUERY) ? OrderByLimitOpt(e) : e; }
}

/** Takes expressions as counts, in either order. A count with WITH TIES is wrapped in a form of that name. */
SqlNode OrderByLimitOpt(SqlNode query) :
{
    SqlNodeList order = SqlNodeList.EMPTY;
    SqlNode offset = null;
    SqlNode limit = null;
}
{
    [ LOOKAHEAD(1) order = OrderBy(query.isA(SqlKind.QUERY)) ]
    [
        limit = RowLimit() [ offset = RowOffset() ]
    |
        offset = RowOffset() [ limit = RowLimit() ]
    ]
    {
        return order.isEmpty() && offset == null && limit == null
            ? query : new SqlOrderBy(query.getParserPosition(), query, order, offset, limit);
    }
}

/** Calcite's takes an alias too. */
void AddOrderItem(List<SqlNode> list) :
{
    SqlNode e;
}
{
    e = Disjunction()
    [ <ASC> | <DESC> { e = SqlStdOperatorTable.DESC.createCall(getPos(), e); } ]
    [
        <NULLS> ( <FIRST> | <LAST> )
        { e = (token.kind == FIRST ? SqlStdOperatorTable.NULLS_FIRST : SqlStdOperatorTable.NULLS_LAST).createCall(getPos(), e); }
    ]
    { refuse("ORDER BY ... ", "using"); list.add(e); }
}

SqlNode RowOffset() :
{
    SqlNode count;
}
{
    <OFFSET> count = Disjunction() { acceptWord("row", "rows"); return count; }
}

SqlNode RowLimit() :
{
    SqlNode count;
}
{
    <LIMIT> ( <ALL> { return Syntax.form("null", getPos()); } | count = Disjunction() { return count; } )
|
    <FETCH>
    {
        expectWord("first", "next");
        count = isWord(1, "row", "rows") ? Syntax.literal("number", "1", getPos()) : Signed();
        expectWord("row", "rows");
        if (acceptWords("with", "ties")) {
            return Syntax.form("with ties", getPos(), count);
        }
        expectWord("only");
        return count;
    }
}

/** FOR SYSTEM_TIME AS OF after the name of a table. */
JAVACODE SqlNode TableAsOf(SqlNode table) {
    expectWord("system_time");
    SqlParserPos pos = getPos();
    expectWord("as");
    expectWord("of");
    if (!acceptWords("now", "(", ")") && !acceptWord("current_timestamp")) {
        throw Syntax.unsupported("FOR SYSTEM_TIME AS OF another time than now(), for which there is ASOF JOIN,", nextPos());
    }
    return Syntax.form(Syntax.CURRENT, pos, table);
}

SqlNode Snapshot(SqlNode table) :
{}
{
    <FOR> { return TableAsOf(table); }
}

/** The whole query of a statement, in a form of its own if EMIT follows. */
JAVACODE SqlNode EmittingQuery() {
    SqlNode query = OrderedQueryOrExpr(ExprContext.ACCEPT_QUERY);
    SqlParserPos pos = nextPos();
    return acceptWords("emit", "final") || acceptWords("emit", "on", "window", "close") ? Syntax.form(Syntax.EMIT_FINAL, pos, query) : query;
}
