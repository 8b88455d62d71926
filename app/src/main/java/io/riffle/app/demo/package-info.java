/** A small made-up shop that shows Riffle at work. */
@NullMarked
package io.riffle.app.demo;

import org.jspecify.annotations.NullMarked;
