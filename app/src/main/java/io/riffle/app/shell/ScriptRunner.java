package io.riffle.app.shell;

import java.time.Duration;
import java.util.Optional;

/** Runs statements with no person at hand: one request for each, up to the first that fails. */
record ScriptRunner(Api api, Printer printer) {
    /** Returns the exit code. */
    int run(String text) throws InterruptedException {
        for (Statement statement : Script.of(text).statements()) {
            try {
                Optional<String> view = statement.subscribedView();
                if (view.isPresent()) {
                    printChanges(view.get());
                } else {
                    api.execute(statement.text()).forEach(printer::result);
                }
            } catch (ShellException e) {
                printer.failure(e, statement);
                return e.exitCode();
            }
        }
        return 0;
    }

    /** Returns when nobody reads the output any more, as after {@code | head}. */
    void printChanges(String view) throws InterruptedException {
        try (Subscription subscription = api.subscribe(view)) {
            printer.beginChanges(subscription);
            long errors = 0;
            while (!printer.out().checkError()) {
                Optional<Subscription.Event> event = subscription.poll(Duration.ofSeconds(1));
                if (event.isPresent()) {
                    printer.changes(subscription, event.get());
                    if (event.get().errorCount() != errors) {
                        errors = event.get().errorCount();
                        printer.warn(errors);
                    }
                }
            }
        }
    }
}
