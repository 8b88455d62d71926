/** Subscriptions: each view is read once, and its changes are routed to those who want them. */
@NullMarked
package io.riffle.engine.live;

import org.jspecify.annotations.NullMarked;
