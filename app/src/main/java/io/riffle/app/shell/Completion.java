package io.riffle.app.shell;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jline.reader.Candidate;
import org.jline.reader.Completer;
import org.jline.reader.LineReader;
import org.jline.reader.ParsedLine;

/** Completes keywords, and the names that the server has at the moment of asking. */
record Completion(Api api) implements Completer {
    private static final Pattern PLAIN_NAME = Pattern.compile("[a-z_][a-z0-9_$]*");
    private static final List<String> KEYWORDS = List.of("""
            AND AS ASC BETWEEN BY CASCADE CASE CREATE DELETE DESC DISTINCT DROP ELSE END EXCEPT EXISTS EXPLAIN FROM
            FULL GROUP HAVING IN INDEX INDEXES INSERT INTERSECT INTO JOIN KEY LEFT LIKE LIMIT MATERIALIZED NOT NULL OFFSET ON OR
            ORDER OVER PARTITION PRIMARY QUALIFY REPLACE RIGHT SELECT SET SHOW SINK SINKS SUBSCRIBE TABLE TABLES THEN TOPICS
            UNION UPDATE USING VALUES VIEW VIEWS WHEN WHERE WITH""".split("\\s+"));

    @Override
    public void complete(LineReader reader, ParsedLine line, List<Candidate> candidates) {
        boolean lower = !line.word().equals(line.word().toUpperCase(Locale.ROOT));
        Set<String> words = new TreeSet<>();
        KEYWORDS.forEach(keyword -> words.add(lower ? keyword.toLowerCase(Locale.ROOT) : keyword));
        try {
            addNames(line.line(), words);
        } catch (ShellException e) {
            // The next statement reports a server that has gone. Keywords are of use until then.
            reader.callWidget(LineReader.BEEP);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        words.stream()
                .filter(word -> word.equals(Printable.of(word)))
                .forEach(word -> candidates.add(new Candidate(word)));
    }

    /** A table's columns cost a query, so they are offered only once the statement names the table. */
    private void addNames(String typed, Set<String> words) throws InterruptedException {
        for (Api.View view : api.views()) {
            words.add(quote(view.name()));
            view.columns().forEach(column -> words.add(quote(column.name())));
        }
        for (List<Value> row : api.execute("SHOW TABLES").get(0).rows()) {
            String table = row.get(0).text();
            words.add(quote(table));
            if (typed.contains(quote(table))) {
                api.execute("SELECT * FROM " + alwaysQuote(table) + " WHERE false")
                        .get(0)
                        .columns()
                        .forEach(column -> words.add(quote(column.name())));
            }
        }
    }

    private static String quote(String name) {
        return PLAIN_NAME.matcher(name).matches() ? name : alwaysQuote(name);
    }

    private static String alwaysQuote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
