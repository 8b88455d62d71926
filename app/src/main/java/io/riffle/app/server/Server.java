package io.riffle.app.server;

import io.riffle.starter.rest.Problems;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The Spring Boot application. All but this comes from auto-configuration. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(Server.AllProblems.class)
class Server {
    /** Here every route is Riffle's, so an unknown path or method gets a coded problem too. */
    @RestControllerAdvice
    static class AllProblems extends Problems {}
}
