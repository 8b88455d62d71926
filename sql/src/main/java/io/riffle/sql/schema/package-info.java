/** What the compiler needs to know of the catalog. */
@NullMarked
package io.riffle.sql.schema;

import org.jspecify.annotations.NullMarked;
