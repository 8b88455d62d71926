<#-- INSERT, UPDATE, DELETE and COPY. -->

JAVACODE Statement Change() {
    if (acceptWord("insert")) {
        expectWord("into");
        SqlIdentifier name = CompoundTableIdentifier();
        Statement.Target target = new Statement.Target(name, acceptWord("as") ? SimpleIdentifier() : null);
        boolean listsColumns = isWord(1, "(") && !isWord(2, "select", "with", "values", "(");
        SqlNodeList columns = listsColumns ? ParenthesizedSimpleIdentifierList() : null;
        SqlNode source = !listsColumns && acceptWords("default", "values") ? null : OrderedQueryOrExpr(ExprContext.ACCEPT_QUERY);
        return new Statement.Insert(target, columns, source, acceptWords("on", "conflict") ? OnConflict() : null, Returning());
    }
    if (acceptWord("update")) {
        Statement.Target target = ChangedTable();
        Statement.Assignments set = Assignments();
        return new Statement.Update(target, set, acceptWord("from") ? FromClause() : null, OptionalWhere(), Returning());
    }
    expectWord("delete");
    expectWord("from");
    return new Statement.Delete(ChangedTable(), acceptWord("using") ? FromClause() : null, OptionalWhere(), Returning());
}

JAVACODE Statement.Target ChangedTable() {
    SqlIdentifier name = CompoundTableIdentifier();
    boolean hasAlias = acceptWord("as") || getToken(1).kind == IDENTIFIER || getToken(1).kind == QUOTED_IDENTIFIER;
    return new Statement.Target(name, hasAlias ? SimpleIdentifier() : null);
}

JAVACODE SqlNode OptionalWhere() {
    return acceptWord("where") ? Disjunction() : null;
}

JAVACODE Statement.Assignments Assignments() {
    expectWord("set");
    List<SqlNode> columns = new ArrayList<SqlNode>();
    List<SqlNode> values = new ArrayList<SqlNode>();
    do {
        if (isWord(1, "(")) {
            throw Syntax.unsupported("assigning a row in UPDATE", nextPos());
        }
        columns.add(SimpleIdentifier());
        expectWord("=");
        values.add(acceptWord("default") ? SqlStdOperatorTable.DEFAULT.createCall(getPos()) : Disjunction());
    } while (acceptWord(","));
    return new Statement.Assignments(columns, values);
}

JAVACODE Statement.OnConflict OnConflict() {
    SqlParserPos pos = getPos();
    SqlNodeList key = isWord(1, "(") ? ParenthesizedSimpleIdentifierList() : null;
    SqlIdentifier constraint = key == null && acceptWords("on", "constraint") ? SimpleIdentifier() : null;
    expectWord("do");
    if (acceptWord("nothing")) {
        return new Statement.OnConflict(pos, key, constraint, null, null);
    }
    expectWord("update");
    return new Statement.OnConflict(pos, key, constraint, Assignments(), OptionalWhere());
}

JAVACODE List<SqlNode> Returning() {
    List<SqlNode> items = new ArrayList<SqlNode>();
    if (acceptWord("returning")) {
        do {
            AddSelectItem(items);
        } while (acceptWord(","));
    }
    return items;
}

/** What follows COPY. */
JAVACODE Statement Copy() {
    if (acceptWord("(")) {
        boolean subscribes = acceptWord("subscribe");
        SqlNode query = subscribes && !isWord(1, "select", "(")
            ? Syntax.selectFrom(CompoundTableIdentifier(), null) : OrderedQueryOrExpr(ExprContext.ACCEPT_QUERY);
        expectWord(")");
        expectWord("to");
        return new Statement.CopyOut(query, subscribes, CopyOptions("stdout", new HashMap<String, String>()));
    }
    SqlIdentifier table = CompoundTableIdentifier();
    SqlNodeList columns = isWord(1, "(") ? ParenthesizedSimpleIdentifierList() : null;
    if (acceptWord("from")) {
        return new Statement.CopyIn(table, columns, CopyOptions("stdin", new HashMap<String, String>()));
    }
    expectWord("to");
    return new Statement.CopyOut(Syntax.selectFrom(table, columns), false, CopyOptions("stdout", new HashMap<String, String>()));
}

/** In either of PostgreSQL's two spellings. An option with no value is true. Takes an empty map, and gives it filled. */
JAVACODE Map<String, String> CopyOptions(String stream, Map<String, String> given) {
    if (!acceptWord(stream)) {
        throw Syntax.unsupported("COPY of anything but " + stream.toUpperCase(Locale.ROOT), nextPos());
    }
    acceptWord("with");
    boolean isList = acceptWord("(");
    while (isList || !isWord(1, ";", "")) {
        refuse("COPY with ", "force", "force_quote", "force_null", "force_not_null", "where");
        String name = getNextToken().image.toLowerCase(Locale.ROOT);
        boolean isFormat = !isList && Syntax.isOneOf(name, "csv", "binary");
        acceptWord("as");
        boolean isFlag = isList ? isWord(1, ",", ")") : name.equals("header");
        if (given.put(isFormat ? "format" : name, isFormat ? name : isFlag ? "true" : SettingValue()) != null) {
            throw Syntax.unexpected(token.image, ": the option is given twice", getPos());
        }
        if (isList && !acceptWord(",")) {
            expectWord(")");
            break;
        }
    }
    return given;
}
