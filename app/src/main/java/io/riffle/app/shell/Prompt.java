package io.riffle.app.shell;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;

/** The shell for a person at a terminal. A failure or Ctrl-C ends the statement, and not the shell. */
final class Prompt {
    private static final String HELP = """
            End a statement with a semicolon. Tab completes, Up and Ctrl-R recall.
              SHOW TABLES; SHOW VIEWS;   what there is
              SHOW TOPICS;               what there is to make a table of
              SUBSCRIBE view;            a view's rows as they change, until Ctrl-C
              \\format table|csv|json     how rows are written
              \\q                         leaves, as does Ctrl-D""";

    private final Api api;
    private final Terminal terminal;
    private final LineReader reader;
    private final Progress progress;
    private Printer printer;

    Prompt(Api api, Terminal terminal, Printer.Format format, Path history) {
        this.api = api;
        this.terminal = terminal;
        this.progress = new Progress(api, terminal);
        this.printer = new Printer(format, terminal.writer(), terminal.writer(), Printable::of);
        this.reader = LineReaderBuilder.builder()
                .terminal(terminal)
                .parser(new LineParser())
                .completer(new Completion(api))
                .variable(LineReader.HISTORY_FILE, history)
                .variable(LineReader.SECONDARY_PROMPT_PATTERN, "     -> ")
                // Else ! and \ in SQL would be taken for references to the history.
                .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                .build();
    }

    void run() throws InterruptedException {
        say("Riffle at " + api.url() + " has " + AlignedTable.count(api.views().size(), "view")
                + ". Type \\? for help.");
        Thread thread = Thread.currentThread();
        terminal.handle(Terminal.Signal.INT, signal -> thread.interrupt());
        for (boolean goOn = true; goOn; ) {
            try {
                // A Ctrl-C that came as a statement ended must not cancel the next one.
                Thread.interrupted();
                String input = reader.readLine("riffle> ");
                if (LineParser.isCommand(input)) {
                    goOn = command(input);
                } else {
                    execute(input);
                }
            } catch (UserInterruptException e) {
                terminal.flush();
            } catch (EndOfFileException e) {
                goOn = false;
            }
        }
    }

    /** Returns whether the shell goes on. */
    private boolean command(String input) {
        String command = input.replace(';', ' ').strip().replaceAll("\\s+", " ").toLowerCase(Locale.ROOT);
        switch (command) {
            case "\\q", "quit", "exit" -> {
                return false;
            }
            case "\\?", "help" -> say(HELP);
            case "\\format table" -> printer = printer.with(Printer.Format.TABLE);
            case "\\format csv" -> printer = printer.with(Printer.Format.CSV);
            case "\\format json" -> printer = printer.with(Printer.Format.JSON);
            default -> say("There is no command " + Printable.of(command) + "\n" + HELP);
        }
        return true;
    }

    private void execute(String input) {
        for (Statement statement : Script.of(input).statements()) {
            try {
                Optional<String> view = statement.subscribedView();
                if (view.isPresent()) {
                    subscribe(view.get());
                } else {
                    execute(statement);
                }
            } catch (ShellException e) {
                printer.failure(e, statement);
                return;
            } catch (InterruptedException e) {
                say("Stopped waiting. The server goes on with what it was sent.");
                return;
            }
        }
    }

    private void execute(Statement statement) throws InterruptedException {
        progress.execute(statement.text()).forEach(printer::result);
        Optional<String> created = statement.createdView();
        if (created.isPresent()) {
            say(Printable.of(Progress.describe(progress.awaitView(created.get()))));
        }
    }

    private void subscribe(String view) {
        try {
            if (printer.format() != Printer.Format.TABLE || terminal.getType().startsWith(Terminal.TYPE_DUMB)) {
                new ScriptRunner(api, printer).printChanges(view);
                return;
            }
            boolean echo = terminal.echo(false);
            try (Subscription subscription = api.subscribe(view)) {
                new LiveTable(subscription, terminal).follow();
            } finally {
                terminal.echo(echo);
            }
        } catch (InterruptedException e) {
            say("");
        }
    }

    private void say(String text) {
        terminal.writer().println(text);
        terminal.flush();
    }
}
