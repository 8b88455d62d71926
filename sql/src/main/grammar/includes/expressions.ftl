<#-- Expressions with PostgreSQL's precedence, from the loosest binding to the tightest. See Syntax for their nodes. -->

SqlNode Expression(ExprContext exprContext) :
{
    final Token first = getToken(1);
    final SqlNode e;
}
{
    e = Disjunction()
    {
        if (exprContext == ExprContext.ACCEPT_QUERY && !e.isA(SqlKind.QUERY)) {
            if (Syntax.isOneOf(first.image, "overriding")) {
                throw Syntax.unsupported("OVERRIDING", new SqlParserPos(first.beginLine, first.beginColumn));
            }
            throw Syntax.unexpected(first.image, new SqlParserPos(first.beginLine, first.beginColumn));
        }
        return e;
    }
}

void Expressions(List<SqlNode> list) :
{
    SqlNode e;
}
{
    e = Disjunction() { list.add(e); } ( <COMMA> e = Disjunction() { list.add(e); } )*
}

<#list [["Disjunction", "Conjunction", "OR"], ["Conjunction", "Negation", "AND"]] as level>
SqlNode ${level[0]}() :
{
    final List<SqlNode> list = new ArrayList<SqlNode>();
    SqlNode e;
}
{
    e = ${level[1]}() { list.add(e); } ( LOOKAHEAD(1) <${level[2]}> e = ${level[1]}() { list.add(e); } )*
    { return list.size() == 1 ? e : Syntax.form("${level[2]?lower_case}", list.get(0).getParserPosition(), list); }
}
</#list>

SqlNode Negation() :
{
    final SqlParserPos pos;
    SqlNode e;
}
{
    <NOT> { pos = getPos(); } e = Negation() { return Syntax.form("not", pos, e); }
|
    e = Comparison() ( LOOKAHEAD(1) e = IsTest(e) )*
    {
        return acceptWord("isnull", "notnull")
                ? Syntax.form(Syntax.isOneOf(token.image, "isnull") ? "is null" : "is not null", getPos(), e)
                : e;
    }
}

SqlNode IsTest(SqlNode left) :
{
    final SqlParserPos pos;
    boolean negated = false;
    final SqlNode right;
    final SqlNode test;
}
{
    <IS> { pos = getPos(); } [ <NOT> { negated = true; } ]
    (
        ( <NULL> | <TRUE> | <FALSE> | <UNKNOWN> )
        {
            // Of a row, this says that no value is null, which is more than that not all are.
            if (negated && token.kind == NULL) {
                return Syntax.form("is not null", pos, left);
            }
            test = Syntax.form("is " + token.image.toLowerCase(Locale.ROOT), pos, left);
        }
    |
        <DISTINCT> <FROM> right = Comparison()
        { test = Syntax.form("is not distinct from", pos, left, right); negated = !negated; }
    )
    { return negated ? Syntax.form("not", pos, test) : test; }
}

SqlNode Comparison() :
{
    SqlNode left;
    final SqlNode right;
    final String operator;
    
    final SqlParserPos pos;
}
{
    left = Membership()
    [
        LOOKAHEAD(1) ( <EQ> | <NE> | <NE2> | <LT> | <LE> | <GT> | <GE> )
        { operator = token.kind == NE2 ? "<>" : token.image; pos = getPos(); }
        (
            left = Quantified(left, operator, pos)
        |
            right = Membership() { left = Syntax.form(operator, pos, left, right); }
        )
    ]
    { return left; }
}

/** What follows an operator that is applied to each element of an array, or to each row of a subquery. */
SqlNode Quantified(SqlNode left, String operator, SqlParserPos pos) :
{
    final String quantifier;
    final SqlNode right;
}
{
    ( <ANY> | <SOME> | <ALL> ) { quantifier = token.kind == ALL ? "all" : "any"; }
    right = Parenthesized()
    { return Syntax.quantified(quantifier, pos, left, operator, right); }
}

SqlNode Membership() :
{
    SqlNode left;
    boolean negated = false;
}
{
    left = Concatenation()
    {
        if (Syntax.formName(left).equals("row") && acceptWord("overlaps")) {
            left = Syntax.form("overlaps", getPos(), left, Concatenation());
        }
        negated = acceptWords("not", "similar", "to");
        if (negated || acceptWords("similar", "to")) {
            left = Similarity(left);
        }
    }
    [
        LOOKAHEAD([ <NOT> ] ( <BETWEEN> | <IN> | <LIKE> | <ILIKE> ))
        [ <NOT> { negated = true; } ]
        {
            if (isWord(1, "like", "ilike") && isWord(2, "any", "some", "all")) {
                String operator = (negated ? "!" : "") + (getNextToken().kind == LIKE ? "~~" : "~~*");
                return Quantified(left, operator, getPos());
            }
        }
        left = MembershipTest(left)
    ]
    { return negated ? Syntax.form("not", left.getParserPosition(), left) : left; }
}

SqlNode MembershipTest(SqlNode left) :
{
    final SqlParserPos pos = nextPos();
    final List<SqlNode> list = new ArrayList<SqlNode>();
    String name;
    SqlNode first;
    SqlNode second;
}
{
    <BETWEEN> { name = "between"; } [ <ASYMMETRIC> | <SYMMETRIC> { name = "between symmetric"; } ]
    first = Concatenation() <AND> second = Concatenation()
    { return Syntax.form(name, pos, left, first, second); }
|
    <IN> <LPAREN> first = OrderedQueryOrExpr(ExprContext.ACCEPT_ALL) { list.add(left); list.add(first); }
    [ <COMMA> Expressions(list) ] <RPAREN>
    { return Syntax.form("in", pos, list); }
|
    ( <LIKE> | <ILIKE> ) { name = token.image.toLowerCase(Locale.ROOT); }
    first = Concatenation()
    {
        return Syntax.function(name, pos, left, first, PatternEscape());
    }
}

JAVACODE SqlNode Similarity(SqlNode left) {
    SqlParserPos pos = getPos();
    return Syntax.function("~", pos, left, Syntax.function("similar_to_escape", pos, Concatenation(), PatternEscape()));
}

JAVACODE SqlNode PatternEscape() {
    return acceptWord("escape") ? Concatenation() : Syntax.literal("string", String.valueOf(BACKSLASH), getPos());
}

<#list [
    ["Concatenation", "Sum", "<CONCAT> | <LAMBDA> | <AMPERSAND> | <VERTICAL_BAR> | <LEFTSHIFT> | <HOOK> | <OTHER_OPERATOR>"],
    ["Sum", "Product", "<PLUS> | <MINUS>"],
    ["Product", "Exponentiation", "<STAR> | <SLASH> | <PERCENT_REMAINDER>"],
    ["Exponentiation", "Zoned", "<CARET>"]
] as level>
SqlNode ${level[0]}() :
{
    SqlNode left;
    SqlNode right;
    String operator;
    SqlParserPos pos;
}
{
    left = ${level[1]}()
    (
        LOOKAHEAD(1) ( ${level[2]} ) { operator = token.image; pos = getPos(); }
        ( left = Quantified(left, operator, pos) | right = ${level[1]}() { left = Syntax.function(operator, pos, left, right); } )
    )*
    { return left; }
}
</#list>

SqlNode Zoned() :
{
    SqlNode e;
}
{
    e = Signed()
    {
        e = Collate(e);
        for (SqlParserPos pos = nextPos(); acceptWords("at", "time", "zone"); pos = nextPos()) {
            e = Syntax.function("timezone", pos, Signed(), e);
        }
        return e;
    }
}

/** An expression or a type, with the COLLATE after it if there is one. */
JAVACODE SqlNode Collate(SqlNode e) {
    SqlParserPos pos = nextPos();
    if (!isWord(1, "collate") || !(getToken(2).kind == QUOTED_IDENTIFIER || getToken(2).kind == IDENTIFIER)) {
        return e;
    }
    getNextToken();
    SqlIdentifier name = CompoundIdentifier();
    return Syntax.form("collate", pos, e, Syntax.literal("string", Util.last(name.names), name.getParserPosition()));
}

SqlNode Signed() :
{
    final String sign;
    final SqlParserPos pos;
    SqlNode e;
    SqlNode type;
}
{
    ( <PLUS> | <MINUS> ) { sign = token.image; pos = getPos(); } e = Signed()
    { return Syntax.signed(sign, pos, e); }
|
    <OTHER_OPERATOR> { sign = token.image; pos = getPos(); } e = Sum() { return Syntax.function(sign, pos, e); }
|
    e = Primary() ( LOOKAHEAD(1) e = Subscript(e) )*
    ( <DOUBLE_COLON> type = PostgresType() { e = Syntax.form("cast", e.getParserPosition(), e, type); } )*
    { return e; }
}

/** An element or a slice. */
SqlNode Subscript(SqlNode whole) :
{
    final SqlParserPos pos;
    SqlNode first;
    SqlNode last = null;
}
{
    <LBRACKET> { pos = getPos(); }
    {
        first = isWord(1, ":") ? Syntax.literal("number", "1", pos) : Disjunction();
        if (acceptWord(":")) {
            last = isWord(1, "]") ? Syntax.literal("number", String.valueOf(Integer.MAX_VALUE), pos) : Disjunction();
        }
    }
    <RBRACKET>
    { return last == null ? Syntax.form("subscript", pos, whole, first) : Syntax.form("subscript", pos, whole, first, last); }
}

/** What follows ARRAY: its elements, or a query. */
SqlNode ArrayRest() :
{
    final SqlParserPos pos = getPos();
    final List<SqlNode> elements = new ArrayList<SqlNode>();
    final SqlNode query;
}
{
    <LBRACKET> [ Expressions(elements) ] <RBRACKET> { return Syntax.form("array", pos, elements); }
|
    query = Parenthesized() { return Syntax.form("array query", pos, query); }
}

SqlNode Primary() :
{
    final SqlParserPos pos = nextPos();
    final SqlNode e;
    final SqlNode type;
    final SqlIdentifier name;
}
{
    e = PlainLiteral() { return e; }
|
    e = Parenthesized()
    { return acceptWord(".") ? Syntax.form("field", getPos(), e, Syntax.literal("string", SimpleIdentifier().getSimple(), getPos())) : e; }
|
    e = Conditional() { return e; }
|
    <EXISTS> e = Parenthesized() { return Syntax.form("exists", pos, e); }
|
    <CAST> <LPAREN> e = Disjunction() <AS> type = PostgresType() <RPAREN>
    { return Syntax.form("cast", pos, e, type); }
|
    LOOKAHEAD(<IDENTIFIER>, { Syntax.isOneOf(getToken(1).image, "try_cast") && Syntax.isOneOf(getToken(2).image, "(") })
    <IDENTIFIER> <LPAREN> e = Disjunction() <AS> type = PostgresType() <RPAREN>
    { return Syntax.form("try_cast", pos, e, type); }
|
    LOOKAHEAD(<IDENTIFIER>, { Syntax.isOneOf(getToken(1).image, "array") && Syntax.isOneOf(getToken(2).image, "[", "(") })
    <IDENTIFIER> e = ArrayRest() { return e; }
|
    LOOKAHEAD(<IDENTIFIER>, { Syntax.startsTypedLiteral(getToken(1).image, getToken(2).image) })
    type = PostgresType() e = PlainLiteral()
    {
        if (Syntax.text(Syntax.operands(type).get(0)).equals("b")) {
            throw Syntax.unsupported("this form of literal", pos);
        }
        boolean hasUnit = Syntax.isInterval(type) && acceptWord("year", "month", "day", "hour", "minute", "second");
        if (hasUnit && isWord(1, "to")) {
            throw Syntax.unsupported("an interval with a range of units", nextPos());
        }
        return Syntax.form("cast", pos, hasUnit ? Syntax.withUnit(e, token.image) : e, Syntax.typeOfLiteral(type));
    }
|
    name = CompoundIdentifier()
    ( <LPAREN> e = FunctionRest(name) { return e; } | { return name; } )
}

SqlNode PlainLiteral() :
{
}
{
    ( <UNSIGNED_INTEGER_LITERAL> | <DECIMAL_NUMERIC_LITERAL> | <APPROX_NUMERIC_LITERAL> )
    { return Syntax.literal("number", token.image, getPos()); }
|
    ( <QUOTED_STRING> | <C_STYLE_ESCAPED_STRING_LITERAL> ) { return Syntax.string(token.image, getPos()); }
|
    ( <TRUE> | <FALSE> ) { return Syntax.literal("boolean", token.image.toLowerCase(Locale.ROOT), getPos()); }
|
    <NULL> { return Syntax.form("null", getPos()); }
}

/** A query, an expression or a row. */
SqlNode Parenthesized() :
{
    final SqlParserPos pos;
    final List<SqlNode> list = new ArrayList<SqlNode>();
    final SqlNode first;
}
{
    <LPAREN> { pos = getPos(); }
    first = OrderedQueryOrExpr(ExprContext.ACCEPT_ALL) { list.add(first); }
    [ <COMMA> Expressions(list) ] <RPAREN>
    { return list.size() == 1 ? first : Syntax.form("row", pos, list); }
}

SqlNode Conditional() :
{
    final SqlParserPos pos;
    final List<SqlNode> list = new ArrayList<SqlNode>();
    SqlNode subject = null;
    SqlNode e;
}
{
    <CASE> { pos = getPos(); } [ subject = Disjunction() ]
    (
        <WHEN> e = Disjunction()
        { list.add(subject == null ? e : Syntax.form("=", e.getParserPosition(), subject, e)); }
        <THEN> e = Disjunction() { list.add(e); }
    )+
    ( <ELSE> e = Disjunction() | { e = Syntax.form("null", pos); } ) { list.add(e); }
    <END> { return Syntax.form("case", pos, list); }
}

/** A type: its name in one string, then its modifiers. */
SqlNode PostgresType() :
{
    final SqlParserPos pos = nextPos();
    final List<SqlNode> parts = new ArrayList<SqlNode>();
    SqlIdentifier first;
    String name;
}
{
    first = SimpleIdentifier()
    {
        if (Syntax.isOneOf(first.getSimple(), "pg_catalog", "information_schema") && acceptWord(".")) {
            first = SimpleIdentifier();
        }
        name = first.getSimple();
        if (acceptWord(name.equals("double") ? "precision" : "varying")) {
            name += " " + token.image.toLowerCase(Locale.ROOT);
        }
    }
    [ <LPAREN> Expressions(parts) <RPAREN> ]
    {
        if (acceptWords("with", "time", "zone")) {
            name += "tz";
        }
        acceptWords("without", "time", "zone");
        // As in PostgreSQL, the size that an array declares counts for nothing.
        while (acceptWord("[") || acceptWords("array", "[")) {
            if (!acceptWord("]")) {
                PlainLiteral();
                expectWord("]");
            }
            name += "[]";
        }
        if (acceptWord("array")) {
            name += "[]";
        }
        parts.add(0, Syntax.literal("string", name, pos));
        return Syntax.form("type", pos, parts);
    }
}
