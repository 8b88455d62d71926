package io.riffle.starter.rest;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.HandlerTypePredicate;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * Refuses a query parameter that one of Riffle's routes does not take, which might be a filter that its sender counts on.
 * A route that takes all its parameters as a map checks them itself. The host's own routes are left alone.
 */
public class KnownParameters implements WebMvcConfigurer, HandlerInterceptor {
    static final String STARTER = "io.riffle.starter";
    static final String SERVER = "io.riffle.app";

    private static final HandlerTypePredicate RIFFLES = HandlerTypePredicate.forBasePackage(STARTER, SERVER);

    /** Names parameters that a route accepts although they cannot change its answer. */
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.METHOD)
    public @interface Ignores {
        String[] value();
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        if (request.getQueryString() != null
                && handler instanceof HandlerMethod route
                && RIFFLES.test(route.getBeanType())) {
            takenBy(route.getMethod())
                    .ifPresent(known -> request.getParameterMap().forEach((name, values) -> {
                        if (!known.contains(name)) {
                            throw SqlState.PROTOCOL_VIOLATION.error(
                                    "unknown parameter %s; the route takes %s",
                                    TextForm.quote(name), known.isEmpty() ? "none" : String.join(", ", known));
                        }
                    }));
        }
        return true;
    }

    /** The names of a route's query parameters, or nothing if it takes any. */
    public static Optional<Set<String>> takenBy(Method route) {
        Set<String> names = new TreeSet<>();
        for (Parameter parameter : route.getParameters()) {
            RequestParam annotation = parameter.getAnnotation(RequestParam.class);
            if (annotation != null && Map.class.isAssignableFrom(parameter.getType())) {
                return Optional.empty();
            } else if (annotation != null) {
                names.add(annotation.name().isEmpty() ? parameter.getName() : annotation.name());
            }
        }
        Ignores ignored = route.getAnnotation(Ignores.class);
        names.addAll(ignored == null ? List.of() : List.of(ignored.value()));
        return Optional.of(names);
    }
}
