package io.riffle.app.shell;

import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jline.terminal.Terminal;
import org.jline.utils.InfoCmp.Capability;

/** A line, rewritten in place, that says how far views are behind while a person waits for them. */
record Progress(Api api, Terminal terminal) {
    private static final long POLL_MILLIS = 300;

    List<Api.Result> execute(String sql) throws InterruptedException {
        FutureTask<List<Api.Result>> request = new FutureTask<>(() -> api.execute(sql));
        Thread thread = new Thread(request, "statement");
        thread.setDaemon(true);
        thread.start();
        try {
            while (true) {
                try {
                    return request.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException e) {
                    showViewsBehind();
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof ShellException failure ? failure : new IllegalStateException(e.getCause());
        } finally {
            request.cancel(true);
            show("");
        }
    }

    /** Returns once the view has caught up, or cannot. */
    Api.View awaitView(String name) throws InterruptedException {
        try {
            Api.View view = api.view(name);
            for (; isBehind(view); view = api.view(name)) {
                show(describe(view) + "; Ctrl-C stops waiting");
                Thread.sleep(POLL_MILLIS);
            }
            return view;
        } finally {
            show("");
        }
    }

    private void showViewsBehind() throws InterruptedException {
        try {
            show(api.views().stream()
                    .filter(Progress::isBehind)
                    .map(Progress::describe)
                    .collect(Collectors.joining("; ")));
        } catch (ShellException e) {
            // The statement's own answer tells what is wrong.
            show("");
        }
    }

    private static boolean isBehind(Api.View view) {
        return view.state().equals("starting") || view.state().equals("catching_up");
    }

    static String describe(Api.View view) {
        String line = view.name() + " is " + view.state().replace('_', ' ');
        if (view.failure() != null) {
            return line + ": " + view.failure();
        }
        line += " with " + AlignedTable.count(view.rowCount(), "row");
        return isBehind(view) && view.lagMessages() != null
                ? line + String.format(Locale.ROOT, ", %,d messages to go", view.lagMessages())
                : line;
    }

    private void show(String line) {
        if (terminal.getStringCapability(Capability.clr_eol) != null) {
            terminal.writer().print("\r" + LiveTable.fit(Printable.of(line), terminal));
            terminal.puts(Capability.clr_eol);
            terminal.flush();
        }
    }
}
