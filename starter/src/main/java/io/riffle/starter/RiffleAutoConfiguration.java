package io.riffle.starter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Node;
import io.riffle.core.time.SystemTime;
import io.riffle.engine.Application;
import io.riffle.engine.Engine;
import io.riffle.engine.peer.PeerClient;
import io.riffle.engine.peer.PeerSecret;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.KafkaCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.starter.api.Riffle;
import io.riffle.starter.api.RiffleFunction;
import io.riffle.starter.function.BeanFunctions;
import io.riffle.starter.rest.ChangesRoute;
import io.riffle.starter.rest.DefinitionRoutes;
import io.riffle.starter.rest.KnownParameters;
import io.riffle.starter.rest.MessageRoutes;
import io.riffle.starter.rest.OwnJson;
import io.riffle.starter.rest.Pages;
import io.riffle.starter.rest.PeerRoutes;
import io.riffle.starter.rest.Problems;
import io.riffle.starter.rest.RequestBodies;
import io.riffle.starter.rest.RouteGate;
import io.riffle.starter.rest.RowsRoute;
import io.riffle.starter.rest.SinkRoutes;
import io.riffle.starter.rest.SqlRoute;
import io.riffle.starter.rest.StatusRoutes;
import io.riffle.starter.rest.TableRoutes;
import io.riffle.starter.rest.ViewRoutes;
import io.riffle.state.ChunkCache;
import io.riffle.state.Sizes;
import io.riffle.state.streams.RocksMemory;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.pool.Resources;
import io.riffle.topology.streams.StreamsHost;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.streams.StreamsConfig;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.kafka.core.KafkaAdmin;

/** Starts the engine, and in a servlet application its routes. */
@AutoConfiguration(after = KafkaAutoConfiguration.class)
@Conditional(Usable.class)
@EnableConfigurationProperties({RiffleProperties.class, PgwireProperties.class, KafkaProperties.class})
public class RiffleAutoConfiguration {
    private static final int MIN_POOL_TASKS = 8;
    private static final long MAX_FETCH_BYTES = 512L << 20;

    @Bean
    SystemTime riffleTime() {
        return new SystemTime();
    }

    /** It takes the filter of its clients' logs only so that this is there first, and stays longest. */
    @Bean
    KafkaCluster riffleCluster(
            RiffleProperties properties,
            KafkaAdmin kafka,
            SystemTime time,
            @Qualifier("riffleClientLogs") Optional<AutoCloseable> logs) {
        // Spring has worked the connection out for this bean, with SSL bundles and service connections.
        Map<String, Object> settings = HostSettings.forClients(kafka.getConfigurationProperties());
        HostSettings.allowTokenEndpoint(settings);
        return new KafkaCluster(settings, Optional.ofNullable(properties.replicationFactor()), time);
    }

    @Bean
    PeerSecret rifflePeerSecret(RiffleProperties properties, Cluster cluster) {
        String token = properties.peerToken();
        return token == null || token.isBlank()
                ? PeerSecret.shared(cluster, properties.prefix())
                : new PeerSecret(token);
    }

    @Bean
    @ConditionalOnMissingBean
    Application riffleApplication(RiffleProperties properties, ApplicationContext context) throws IOException {
        return new Application(ApplicationName.of(context), statements(properties));
    }

    private static Resource init(RiffleProperties properties) {
        return Objects.requireNonNullElse(properties.init(), new ClassPathResource("riffle.sql"));
    }

    private static String statements(RiffleProperties properties) throws IOException {
        Resource init = init(properties);
        return properties.init() != null || init.exists()
                ? init.getContentAsString(UTF_8).replaceFirst("^\uFEFF", "")
                : "";
    }

    @Bean
    Engine riffleEngine(
            RiffleProperties properties,
            KafkaProperties kafka,
            KafkaCluster cluster,
            Application application,
            PeerSecret secret,
            Optional<Registry> registry,
            Optional<SinkTargets> targets,
            ApplicationContext context) {
        PeerClient.Settings peers = PeerAddress.of(properties, secret, context);
        Map<String, String> streams =
                new HashMap<>(HostSettings.forStreams(kafka.getStreams().getProperties()));
        streams.put(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, Integer.toString(properties.standbyReplicas()));
        streams.put(StreamsConfig.APPLICATION_SERVER_CONFIG, Objects.requireNonNullElse(peers.address(), ""));
        RocksMemory.loadLibrary();
        Runtime runtime = Runtime.getRuntime();
        Path stateDir = Path.of(properties.dataDir(), "state").toAbsolutePath();
        Resources resources = new Resources(
                cluster,
                registry.orElse(Registry.NONE),
                new ChunkCache(
                        properties.cacheSize() == null
                                ? runtime.maxMemory() / 4
                                : properties.cacheSize().toBytes()),
                Sizes.DEFAULT,
                Pace.DEFAULT,
                Math.min(runtime.maxMemory() / 12, MAX_FETCH_BYTES),
                new BeanFunctions<>(RiffleFunction.class, RiffleFunction::value).in(context));
        int threads = Objects.requireNonNullElse(properties.threads(), runtime.availableProcessors());
        Optional<Node.TopK.Form> form = properties.topkForm() == RiffleProperties.TopKForm.AUTO
                ? Optional.empty()
                : Optional.of(Node.TopK.Form.valueOf(properties.topkForm().name()));
        return new Engine(
                resources,
                new StreamsHost(
                        cluster, streams, stateDir, properties.rocksdbSize().toBytes(), threads),
                new PeerClient(peers),
                new Engine.Settings(
                        application,
                        properties.prefix(),
                        Binder.get(context.getEnvironment())
                                .bind("riffle.prefix", String.class)
                                .isBound(),
                        properties.tablePartitions(),
                        properties.buckets(),
                        properties.readTimeout(),
                        properties.queryTimeout(),
                        form,
                        Math.max(MIN_POOL_TASKS, 2 * threads),
                        stateDir.resolve("scratch").resolve(properties.prefix() + "-files")),
                targets.orElse(SinkTargets.NONE));
    }

    @Bean
    Startup riffleStartup(Engine engine, PeerSecret secret, RiffleProperties properties, SystemTime time)
            throws IOException {
        String statements = statements(properties);
        return new Startup(
                () -> {
                    engine.join();
                    secret.token();
                    try {
                        engine.initialize(statements);
                    } catch (SqlException e) {
                        throw e.within(init(properties).getDescription());
                    }
                },
                time);
    }

    @Bean
    NativeHeap riffleNativeHeap(SystemTime time) {
        return new NativeHeap(time);
    }

    @Bean
    Riffle riffle(Engine engine, Startup startup) {
        return new EngineRiffle(engine, startup);
    }

    /** It takes the bean only so that the views stand before a client comes. */
    @Bean
    Pgwire rifflePgwire(Engine engine, Riffle riffle, PgwireProperties properties, ApplicationContext context)
            throws IOException {
        return new Pgwire(engine, properties, context);
    }

    @Bean
    EngineMetrics riffleMetrics(Engine engine, KafkaCluster cluster) {
        return new EngineMetrics(engine, cluster);
    }

    @Bean
    HealthIndicator riffleHealthIndicator(Engine engine, KafkaCluster cluster, Startup startup) {
        return () -> cluster.absence()
                .or(startup::obstacle)
                .map(SqlException::detail)
                .or(() -> engine.followsCatalog() ? engine.poolFailure() : Optional.of("cannot follow the catalog"))
                .map(cause -> Health.down().withDetail("cause", cause).build())
                .orElseGet(() -> Health.up().build());
    }

    /** For a liveness probe: nothing but a restart mends an instance that cannot follow the catalog. */
    @Bean
    HealthIndicator riffleCatalogHealthIndicator(Engine engine) {
        return () ->
                engine.followsCatalog() ? Health.up().build() : Health.down().build();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "ch.qos.logback.classic.LoggerContext")
    static class Logback {
        @Bean
        ClientLogs riffleClientLogs() {
            return ClientLogs.install();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @Import({PeerRoutes.class, Problems.class, RequestBodies.class, KnownParameters.class, OwnJson.class})
    static class RoutesOfPeers {
        @Bean
        RouteGate riffleRouteGate(Startup startup) {
            return new RouteGate(startup::check);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnBooleanProperty("riffle.routes")
    @Import({
        SqlRoute.class,
        ViewRoutes.class,
        RowsRoute.class,
        ChangesRoute.class,
        SinkRoutes.class,
        DefinitionRoutes.class,
        TableRoutes.class,
        StatusRoutes.class,
        MessageRoutes.class
    })
    static class Routes {
        @Bean
        Pages rifflePages(Engine engine, RiffleProperties properties) {
            return new Pages(engine, properties.cursorLease());
        }
    }
}
