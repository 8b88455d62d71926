List<Statement.Option> SinkOptions(String word) :
{
    final List<Statement.Option> settings = new ArrayList<Statement.Option>();
}
{
    { expectWord(word); }
    <LPAREN> TableOption(settings) ( <COMMA> TableOption(settings) )* <RPAREN>
    { return settings; }
}

Statement AlterSink() :
{
    final SqlIdentifier name;
    final List<Statement.Option> settings;
}
{
    name = CompoundIdentifier() settings = SinkOptions("set") ( <SEMICOLON> | <EOF> )
    { return new Statement.AlterSink(name, settings); }
}
