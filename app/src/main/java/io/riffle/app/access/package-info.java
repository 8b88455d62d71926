/** Who may do what over HTTP. */
@NullMarked
package io.riffle.app.access;

import org.jspecify.annotations.NullMarked;
