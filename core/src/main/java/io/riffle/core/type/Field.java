package io.riffle.core.type;

/** A named column. */
public record Field(String name, Type type) {}
