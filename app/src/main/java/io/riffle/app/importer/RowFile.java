package io.riffle.app.importer;

import java.io.IOException;

/** A file's rows. */
interface RowFile {
    /** Writes them all. It may be called again, after the speller has learnt more. */
    void copy(Speller speller, Spool spool) throws IOException;
}
