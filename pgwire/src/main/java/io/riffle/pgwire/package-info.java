/** Version 3 of PostgreSQL's protocol. */
@NullMarked
package io.riffle.pgwire;

import org.jspecify.annotations.NullMarked;
