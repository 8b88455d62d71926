package io.riffle.starter.function;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.sql.SqlStatement;
import java.lang.annotation.Annotation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Makes functions in SQL of the methods that have an annotation.
 *
 * @param naming gives the name that an annotation asks for, or an empty one
 */
public record BeanFunctions<A extends Annotation>(Class<A> mark, Function<A, String> naming) {
    private static final Pattern NAME = Pattern.compile("[a-z_][a-z0-9_]*");

    /** Only the beans that have such methods are made now, before the engine. */
    public HostFunctions in(ListableBeanFactory beans) {
        return of(Stream.of(beans.getBeanNamesForType(Object.class, false, false))
                .filter(name -> Optional.ofNullable(beans.getType(name, false))
                        .filter(type -> !methodsOf(type).isEmpty())
                        .isPresent())
                .map(beans::getBean)
                .toList());
    }

    /** @throws IllegalArgumentException if a method cannot be a function, or an object has none that is to be */
    public HostFunctions of(List<?> beans) {
        List<HostFunctions.Overload> overloads = new ArrayList<>();
        for (Object bean : beans) {
            Map<Method, A> methods = methodsOf(AopUtils.getTargetClass(bean));
            if (methods.isEmpty()) {
                throw new IllegalArgumentException(bean.getClass().getName() + " has no method with @RiffleFunction");
            }
            methods.forEach((method, marked) -> overloads.add(overload(bean, method, naming.apply(marked))));
        }
        return new HostFunctions(List.copyOf(overloads));
    }

    private Map<Method, A> methodsOf(Class<?> type) {
        return !AnnotationUtils.isCandidateClass(type, mark)
                ? Map.of()
                : MethodIntrospector.selectMethods(type, (MethodIntrospector.MetadataLookup<A>)
                        method -> AnnotatedElementUtils.findMergedAnnotation(method, mark));
    }

    private static HostFunctions.Overload overload(Object bean, Method method, String wanted) {
        String name = wanted.isEmpty()
                ? method.getName().replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_").toLowerCase(Locale.ROOT)
                : wanted;
        if (!Modifier.isPublic(method.getModifiers())) {
            throw refuse(method, "it is not public");
        }
        if (!NAME.matcher(name).matches() || SqlStatement.isBuiltInFunction(name)) {
            throw refuse(
                    method,
                    "the name \"" + name + "\" is "
                            + (NAME.matcher(name).matches()
                                    ? "built in"
                                    : "not of small letters, digits and underscores"));
        }
        List<JavaType> parameters = Stream.of(method.getParameterTypes())
                .map(type -> typeOf(type, method))
                .toList();
        JavaType result = typeOf(method.getReturnType(), method);
        Method callable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(callable);
        return new HostFunctions.Overload(
                name, parameters.stream().map(JavaType::kind).toList(), result.kind(), values -> {
                    Object[] arguments = IntStream.range(0, values.size())
                            .mapToObj(place -> parameters.get(place).toJava(values.get(place)))
                            .toArray();
                    Object returned = invoke(name, callable, bean, arguments);
                    return returned == null ? null : result.toSql(returned);
                });
    }

    /** An exception is an error of its row, and names only its class: its message may hold what differs from call to call. */
    private static @Nullable Object invoke(String name, Method method, Object bean, Object[] arguments) {
        try {
            return method.invoke(bean, arguments);
        } catch (InvocationTargetException e) {
            if (e.getTargetException() instanceof Error error) {
                throw error;
            }
            throw SqlState.EXTERNAL_ROUTINE_EXCEPTION.error(
                    "function %s threw %s",
                    name, e.getTargetException().getClass().getName());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException("cannot call " + method, e);
        }
    }

    private static JavaType typeOf(Class<?> type, Method method) {
        return JavaType.of(ClassUtils.resolvePrimitiveIfNecessary(type))
                .orElseThrow(() -> refuse(method, "SQL has no type for " + type.getSimpleName()));
    }

    private static IllegalArgumentException refuse(Method method, String why) {
        return new IllegalArgumentException("%s.%s cannot be a @RiffleFunction: %s"
                .formatted(method.getDeclaringClass().getName(), method.getName(), why));
    }
}
