<#-- CREATE FUNCTION and DROP FUNCTION, each from after that word. -->

JAVACODE Statement CreateFunction(boolean replace) {
    SqlIdentifier name = CompoundIdentifier();
    List<Statement.Parameter> parameters = Parameters();
    expectWord("returns");
    boolean isTable = acceptWord("table");
    boolean givesRows = isTable || acceptWord("setof");
    List<Statement.Parameter> results = isTable ? Parameters() : ImmutableList.of(new Statement.Parameter(null, PostgresType(), null));
    boolean strict = false;
    SqlNode body = null;
    while (true) {
        refuse("a function with ", "begin", "set", "window", "support", "transform");
        if (acceptWord("language")) {
            if (!acceptWord("sql", "'sql'")) {
                throw Syntax.unsupported("a function in any language but SQL", nextPos());
            }
        } else if (acceptWord("strict") || acceptWords("returns", "null", "on", "null", "input")) {
            strict = true;
        } else if (acceptWord("parallel", "security")) {
            expectWord("safe", "restricted", "unsafe", "invoker", "definer");
        } else if (acceptWord("cost", "rows")) {
            PlainLiteral();
        } else if (body == null && acceptWord("as")) {
            body = PlainLiteral();
            if (!Syntax.isLiteral(body, "string")) {
                throw Syntax.unexpected(token.image, getPos());
            }
        } else if (body == null && acceptWord("return")) {
            SqlParserPos pos = nextPos();
            body = new SqlSelect(pos, null, SqlNodeList.of(Disjunction()), null, null, null, null, null, null, null, null, null, null);
        } else if (!acceptWord("immutable", "stable", "volatile", "leakproof")
                && !acceptWords("not", "leakproof") && !acceptWords("called", "on", "null", "input")) {
            break;
        }
    }
    if (body == null) {
        throw new ParseException();
    }
    return new Statement.CreateFunction(
        name, replace ? Statement.IfExists.REPLACE : Statement.IfExists.FAIL, parameters, results, givesRows, strict, body);
}

JAVACODE List<Statement.Parameter> Parameters() {
    List<Statement.Parameter> parameters = new ArrayList<Statement.Parameter>();
    expectWord("(");
    if (acceptWord(")")) {
        return parameters;
    }
    do {
        refuse("a parameter that is ", "out", "inout", "variadic");
        acceptWord("in");
        boolean isNamed = !isWord(2, ",", ")", "(", "[", ".", "=", "default", "precision", "varying", "with", "without");
        SqlIdentifier name = isNamed ? SimpleIdentifier() : null;
        SqlNode type = PostgresType();
        parameters.add(new Statement.Parameter(name, type, acceptWord("default", "=") ? Disjunction() : null));
    } while (acceptWord(","));
    expectWord(")");
    return parameters;
}

JAVACODE Statement DropFunction() {
    boolean ifExists = acceptWords("if", "exists");
    List<Statement.FunctionName> names = new ArrayList<Statement.FunctionName>();
    do {
        SqlIdentifier name = CompoundIdentifier();
        names.add(new Statement.FunctionName(name, isWord(1, "(") ? Parameters() : null));
    } while (acceptWord(","));
    return new Statement.DropFunction(names, ifExists, !acceptWord("restrict") && acceptWord("cascade"));
}
