package io.riffle.compaction;

/** Which files to rewrite. */
public enum Scope {
    /** Those that are small, much deleted or not in the table's order, unless they failed a short while ago. */
    NEEDED,
    /** All of them, into as few as the target size allows. */
    EVERYTHING
}
