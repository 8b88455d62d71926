package io.riffle.starter;

import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Works out what tells the host application from others on its cluster. */
final class ApplicationName {
    private ApplicationName() {}

    /** Its {@code spring.application.name} and its main class, since many applications leave the first unset or copy it. */
    static String of(ApplicationContext context) {
        String mainClasses = Stream.of(context.getBeanNamesForAnnotation(EnableAutoConfiguration.class))
                .map(bean -> context.getType(bean, false))
                .filter(Objects::nonNull)
                .map(type -> ClassUtils.getUserClass(type).getName())
                .sorted()
                .collect(Collectors.joining(", "));
        String name = context.getEnvironment().getProperty("spring.application.name", "");
        if (name.isEmpty() && mainClasses.isEmpty() && !context.getEnvironment().containsProperty("riffle.prefix")) {
            throw new IllegalStateException(
                    "cannot tell this application from others on its cluster; set spring.application.name or riffle.prefix");
        }
        return name.isEmpty() ? mainClasses : name + " (" + mainClasses + ")";
    }
}
