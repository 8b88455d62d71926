package io.riffle.engine;

/**
 * The program that runs the engine.
 *
 * @param name tells it from other programs, and is the same for all its instances
 * @param statements those that it runs at each start
 */
public record Application(String name, String statements) {}
