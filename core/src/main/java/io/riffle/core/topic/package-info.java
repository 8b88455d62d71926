/** The names under which tables read topics. */
@NullMarked
package io.riffle.core.topic;

import org.jspecify.annotations.NullMarked;
