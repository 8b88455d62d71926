/** All of Riffle that a program may call. These types stay compatible from release to release; no others do. */
@NullMarked
package io.riffle.starter.api;

import org.jspecify.annotations.NullMarked;
