package io.riffle.app.console;

import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.server.MonitoringCases;
import io.riffle.app.shell.ShellCases;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One demo for both clients, as starting it is the slowest part of their tests. */
@Timeout(120)
class ShellAndConsoleIT {
    private static final Pattern READY = Pattern.compile("ready at (http://[^,]+),");

    private static RiffleProcess demo;
    private static String url;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        demo = new RiffleProcess(directory, RiffleProcess.QUICK_START, "demo").start();
        url = await().until(() -> READY.matcher(demo.log()), Matcher::find).group(1);
        await().atMost(Duration.ofSeconds(60))
                .until(() -> demo.client()
                        .rows("SELECT count(*) FROM revenue_by_region")
                        .equals("[[4]]"));
    }

    @AfterAll
    static void stop() throws Exception {
        if (demo != null) {
            demo.close();
        }
    }

    @Nested
    class Shell extends ShellCases {
        Shell() {
            super(url);
        }
    }

    @Nested
    class Monitoring extends MonitoringCases {
        Monitoring() {
            super(url, demo.bootstrapServers());
        }
    }

    @Nested
    class Console extends ConsoleCases {
        Console() {
            super(url, demo.bootstrapServers());
        }
    }
}
