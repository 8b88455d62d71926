package io.riffle.app.server;

import io.riffle.app.access.AccessConfiguration;
import io.riffle.app.importer.ImportRoute;
import io.riffle.app.lake.IcebergProperties;
import io.riffle.app.lake.IcebergTargets;
import io.riffle.app.registry.RegistryConfiguration;
import io.riffle.starter.rest.Problems;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The Spring Boot application. All but this comes from auto-configuration. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableConfigurationProperties(IcebergProperties.class)
@Import({
    Server.AllProblems.class,
    IcebergTargets.class,
    AccessConfiguration.class,
    RegistryConfiguration.class,
    ImportRoute.class,
    ApiDocs.class,
    SocketOutlets.class,
    HangUps.class
})
class Server {
    /** Here every route is Riffle's, so an unknown path or method gets a coded problem too. */
    @RestControllerAdvice
    static class AllProblems extends Problems {}
}
