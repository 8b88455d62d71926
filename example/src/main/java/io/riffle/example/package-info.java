/** A service that embeds Riffle: scores come from a topic, and a leaderboard goes out over its own route. */
@NullMarked
package io.riffle.example;

import org.jspecify.annotations.NullMarked;
