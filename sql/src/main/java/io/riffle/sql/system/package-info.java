/** What PostgreSQL's clients find in {@code pg_catalog} and {@code information_schema}. */
@NullMarked
package io.riffle.sql.system;

import org.jspecify.annotations.NullMarked;
