package io.riffle.app.server;

import io.riffle.app.access.AuthProperties;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.Application;
import io.riffle.engine.Engine;
import io.riffle.starter.Pgwire;
import io.riffle.starter.RiffleProperties;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

/** The options that {@code serve} and {@code demo} share, and the starting of a server with them. */
public abstract class ServerCommand implements Runnable {
    private static final String BOOTSTRAP_SERVERS = "spring.kafka.bootstrap-servers";

    @Option(names = "--port", paramLabel = "PORT", description = "The HTTP port (default: 8080).")
    @Nullable
    Integer port;

    @Option(
            names = "--pg-port",
            paramLabel = "PORT",
            description = "The port for PostgreSQL's clients, or -1 for none (default: 5480).")
    @Nullable
    Integer pgPort;

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Where local state and the embedded broker's log are kept (default: riffle-data).")
    @Nullable
    Path dataDir;

    @Option(names = "--init", paramLabel = "FILE.sql", description = "Statements to run at start. Safe to repeat.")
    @Nullable
    Path init;

    @Option(
            names = "--bootstrap-servers",
            paramLabel = "HOST:PORT",
            description = "Your Kafka cluster. Without it, a broker runs in this process.")
    @Nullable
    String bootstrapServers;

    @Option(
            names = "--schema-registry-url",
            paramLabel = "URL",
            description = "Your Schema Registry. Without it, this server has one at /registry.")
    @Nullable
    String schemaRegistryUrl;

    @Option(names = "--kafka-port", paramLabel = "PORT", description = "The embedded broker's port (default: 9092).")
    int kafkaPort = 9092;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    @Unmatched
    List<String> springArguments = new ArrayList<>();

    /** Starts the server, and runs the given work and then the init file before it reports that it is ready. */
    protected final ConfigurableApplicationContext start(Consumer<ConfigurableApplicationContext> prepare) {
        String script = readInit();
        Compilers.direct();
        SpringApplication application = new SpringApplication(Server.class);
        application.addInitializers((GenericApplicationContext context) -> {
            configure(context);
            String name =
                    "the Riffle server \"" + context.getEnvironment().getProperty("spring.application.name") + "\"";
            context.registerBean(Application.class, () -> new Application(name, script));
            context.registerBean("riffleInit", ApplicationRunner.class, () -> arguments -> {
                prepare.accept(context);
                try {
                    context.getBean(Engine.class).initialize(script);
                } catch (SqlException e) {
                    throw e.within(String.valueOf(init));
                }
            });
        });
        try {
            return application.run(arguments());
        } catch (RuntimeException e) {
            throw explain(e);
        }
    }

    /** Where the server answers and where its Kafka is, for a person. */
    protected static String describe(ConfigurableApplicationContext context) {
        return "Riffle is ready at " + url(context) + ", with Kafka at "
                + context.getEnvironment().getProperty(BOOTSTRAP_SERVERS)
                + context.getBean(Pgwire.class)
                        .port()
                        .map(port -> "%nPostgreSQL's clients can connect: psql -h %s -p %s"
                                .formatted(
                                        context.getEnvironment()
                                                .getProperty(
                                                        "riffle.pgwire.address",
                                                        context.getEnvironment().getRequiredProperty("server.address")),
                                        port))
                        .orElse("");
    }

    protected static String url(ConfigurableApplicationContext context) {
        return "http://" + context.getEnvironment().getProperty("server.address") + ":"
                + context.getEnvironment().getProperty("local.server.port");
    }

    private RuntimeException explain(RuntimeException error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SqlException failure
                    && failure.state() == SqlState.CONNECTION_FAILURE
                    && bootstrapServers != null) {
                return new CannotStartException(
                        "cannot use the cluster at " + bootstrapServers + ". " + failure.detail(), null);
            }
            if (cause instanceof ConfigException || cause instanceof UncheckedIOException) {
                return new CannotStartException(String.valueOf(cause.getMessage()), null);
            }
        }
        return error;
    }

    private String readInit() {
        try {
            return init == null ? "" : Files.readString(init).replaceFirst("^\uFEFF", "");
        } catch (IOException e) {
            String why = e instanceof NoSuchFileException
                    ? "there is no such file"
                    : e instanceof CharacterCodingException ? "it is not UTF-8" : e.toString();
            throw new CannotStartException("cannot read " + init + ": " + why, e);
        }
    }

    private String[] arguments() {
        for (String argument : springArguments) {
            if (!argument.matches("--[\\w-]+[.][^=]+=.*|--debug")) {
                throw new CannotStartException(
                        "unknown option " + argument + "; a Spring property is given as --some.name=value", null);
            }
        }
        List<String> arguments = new ArrayList<>(springArguments);
        Optional.ofNullable(port).ifPresent(value -> arguments.add("--server.port=" + value));
        Optional.ofNullable(pgPort).ifPresent(value -> arguments.add("--riffle.pgwire.port=" + value));
        Optional.ofNullable(dataDir).ifPresent(value -> arguments.add("--riffle.data-dir=" + value));
        Optional.ofNullable(bootstrapServers).ifPresent(value -> arguments.add("--" + BOOTSTRAP_SERVERS + "=" + value));
        Optional.ofNullable(schemaRegistryUrl)
                .ifPresent(value -> arguments.add("--riffle.schema-registry.url=" + value));
        return arguments.toArray(String[]::new);
    }

    /** Starts a broker unless a cluster is named. It is stopped after all that uses it. */
    private void configure(GenericApplicationContext context) {
        ConfigurableEnvironment environment = context.getEnvironment();
        AuthProperties.prepare(environment).ifPresent(why -> {
            throw new CannotStartException(why, null);
        });
        EmbeddedBroker.freePort(
                environment.getRequiredProperty("server.address"),
                environment.getProperty("server.port", Integer.class, 8080),
                "--port");
        if (Binder.get(environment)
                .bind(BOOTSTRAP_SERVERS, Bindable.listOf(String.class))
                .isBound()) {
            return;
        }
        EmbeddedBroker broker = new EmbeddedBroker(
                Path.of(environment.getProperty("riffle.data-dir", "riffle-data"), "kafka"), kafkaPort);
        environment
                .getPropertySources()
                .addFirst(
                        new MapPropertySource("embedded broker", Map.of(BOOTSTRAP_SERVERS, broker.bootstrapServers())));
        // The broker's log is in this server's data directory, so the deployment in it is this server's.
        environment
                .getPropertySources()
                .addLast(new MapPropertySource(
                        "own deployment", Map.of("riffle.prefix", RiffleProperties.DEFAULT_PREFIX)));
        context.registerBean("embeddedBroker", EmbeddedBroker.class, () -> broker);
        context.addBeanFactoryPostProcessor(
                beans -> beans.getBeanDefinition("riffleCluster").setDependsOn("embeddedBroker"));
    }
}
