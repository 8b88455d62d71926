package io.riffle.app.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.logging.Level;
import org.assertj.core.api.ListAssert;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium. Without it and its driver on the PATH, the test that asks for it is skipped. */
final class Browser implements AutoCloseable {
    private final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage",
                        "--window-size=1280,1000");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, Level.WARNING.getName()));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.onPath("chromedriver"))
                        .build(),
                options);
    }

    void open(String url) {
        driver.get(url);
    }

    void click(String selector) {
        awaitTexts(selector, texts -> texts.isNotEmpty());
        driver.findElement(By.cssSelector(selector)).click();
    }

    /** Through the editor's API, as the driver cannot type characters beyond the basic plane. */
    void run(String sql) {
        script("document.querySelector('.CodeMirror').CodeMirror.setValue(arguments[0])", sql);
        click("#run:enabled");
    }

    void type(String selector, CharSequence... keys) {
        awaitTexts(selector, texts -> texts.isNotEmpty());
        driver.findElement(By.cssSelector(selector)).sendKeys(keys);
    }

    void clickButton(String within, String label) {
        awaitTexts(within + " button:enabled", labels -> labels.contains(label));
        driver.findElements(By.cssSelector(within + " button")).stream()
                .filter(button -> button.getText().equals(label))
                .findFirst()
                .orElseThrow()
                .click();
    }

    /** Calls the editor, as in {@code getValue()}. */
    Object editor(String call) {
        return script("return document.querySelector('.CodeMirror').CodeMirror." + call);
    }

    /** Says which elements reach beyond the width of their parent, or of the window. */
    Object overflowing(String selector) {
        return script(
                "return [document.documentElement, ...document.querySelectorAll(arguments[0])]"
                        + ".filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName + '#' + e.id)",
                selector);
    }

    Object script(String code, Object... arguments) {
        return driver.executeScript(code, arguments);
    }

    /** Read in one step, as the page may replace the elements at any time. */
    List<String> texts(String selector) {
        return ((List<?>)
                        script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector))
                .stream().map(String::valueOf).toList();
    }

    void awaitTexts(String selector, Consumer<ListAssert<String>> check) {
        await().pollDelay(Duration.ZERO)
                .atMost(Duration.ofSeconds(40))
                .untilAsserted(() -> check.accept(assertThat(texts(selector)).as(selector)));
    }

    /** Script errors, policy violations and failed loads since the last call. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    void screenshot(String name) throws IOException {
        Path directory = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(directory.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
