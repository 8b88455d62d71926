package io.riffle.starter.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a public method of a bean a scalar function in SQL.
 *
 * <p>It must be deterministic: a view calls it again for a row that is deleted, perhaps years later and on another instance,
 * and must get the same value or the same exception. To change what it gives, give it a new name. Several threads may call it
 * at once. It is not called if an argument is NULL, which makes the result NULL.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface RiffleFunction {
    /** Its name in SQL. By default that of the method, with {@code maskEmail} as {@code mask_email}. */
    String value() default "";
}
