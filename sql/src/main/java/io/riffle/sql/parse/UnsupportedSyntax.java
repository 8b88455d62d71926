package io.riffle.sql.parse;

import io.riffle.core.type.Values;
import io.riffle.sql.grammar.GrammarConstants;
import io.riffle.sql.grammar.Token;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells PostgreSQL's syntax that the grammar lacks from a plain mistake, by the words around the place where the parser stopped. */
final class UnsupportedSyntax {
    /** How many tokens are looked at before that place, and from it on. */
    private static final int BEFORE = 60;

    static final int AFTER = 8;

    /** Each is a pattern over tokens with spaces between them, in which a caret is that place, and then what it is called. */
    private static final String RULES = """
            for ^(update|share|no|key) => FOR UPDATE
            ^for (update|share|no|key) => FOR UPDATE
            tablesample (\\w+ )?^ => TABLESAMPLE
            ^into => SELECT INTO
            [(,] ^default [,)] => DEFAULT here
            \\[ ^\\[ => an array of arrays
            select ^(from|where|;|\\)|$) => a select list that is empty
            using \\([^()]*\\) ^as => an alias after USING
            join .* join .* ^on => a join within another that has no parentheses around it
            is (not )?^(json|normalized|nfk?[cd]|document|of) => this test
            variadic ^|^variadic => VARIADIC
            (from|join|update|on|table) only (\\S+ )?^ => ONLY
            rows from (\\( \\w+ )?^|rows ^from => ROWS FROM
            ^[bxn]'|^u& => this form of literal
            update .*(set|,) \\w+ ^[.\\[] => assigning to a part of a column
            create index .*[(,] \\w+ ^\\w+_ops => an operator class
            create .*function .*\\w+ ^\\. .*% type => %TYPE
            (as( not)?( materialized)? \\(|with .*\\)) (insert|update|delete|merge) (\\S+ )?^ => a change in or after WITH
            \\) ^(insert|update|delete|merge) => a change in or after WITH
            \\) ^(search|cycle) => WITH RECURSIVE
            current ^of => WHERE CURRENT OF
            interval (\\S+ )?^(year|month|day|hour|minute|second|to)\\b => an interval type with units
            ^with no data|with ^no data => WITH NO DATA
            ^with (local |cascaded )?check => WITH CHECK OPTION
            create .*^(partition|inherits|tablespace|using|of|on commit|without|deferrable|initially|include|storage|compression)\\b => this clause of CREATE
            create table .*\\) ^as => CREATE TABLE AS
            create table .*\\( ^\\) => a table with no columns
            create .*with \\( [^()]*= ^(?![,)]) => an option's value without quotes
            create .*with \\( (\\S+ = \\S+ , )*\\w+ ^[,)] => an option with no value
            alter table .*^(,|enable|disable|attach|detach|validate|cluster|replica|inherit|reset|force|schema|tablespace|logged|unlogged|exists) => this form of ALTER TABLE
            (xml[a-z]+|normalize|collation for|treat|json_[a-z]+) \\([^()]*^ => this function's own syntax
            collation ^for => COLLATION FOR
            at ^local|^at local => AT LOCAL
            national ^char|national char\\w* ^ => NATIONAL CHARACTER
            ' ^' => a string that goes on in the next line
            """;

    private record Rule(Pattern pattern, String name) {}

    private static final List<Rule> ALL = RULES.lines()
            .map(line -> line.split(" => "))
            .map(parts -> new Rule(
                    Pattern.compile("(?<!\\S)(?:" + parts[0].replaceAll("(?<!\\[)\\^", "\0") + ")", Pattern.DOTALL),
                    parts[1]))
            .toList();

    private UnsupportedSyntax() {}

    /** Takes a statement's tokens up to the one at which the parser stopped. */
    static Optional<String> name(List<Token> read) {
        Token found = read.get(read.size() - 1);
        Stream<Token> before = read.subList(Math.max(0, read.size() - 1 - BEFORE), read.size() - 1).stream();
        Stream<Token> after = from(found).limit(AFTER);
        String words = (words(before) + " \0" + words(after)).toLowerCase(Locale.ROOT);
        return ALL.stream()
                .filter(rule -> rule.pattern().matcher(words).find())
                .map(Rule::name)
                .findFirst();
    }

    /** The tokens from one on, as far as they have been read. */
    static Stream<Token> from(Token first) {
        return Stream.iterate(first, token -> token != null && token.kind != GrammarConstants.EOF, token -> token.next);
    }

    private static String words(Stream<Token> tokens) {
        return tokens.map(token -> Values.truncate(token.image, 40)).collect(Collectors.joining(" "));
    }
}
