package io.riffle.app.registry;

/** One version of a subject. A deleted one is kept, since messages may still carry its id. */
record Version(String subject, int number, int id, SchemaText text, boolean deleted) {
    Version asDeleted() {
        return new Version(subject, number, id, text, true);
    }
}
