package io.riffle.starter.sink;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Makes and opens the tables that sinks write. Failures are {@link SqlException}s. */
public interface SinkTargets {
    /** For an application with no way to write Iceberg tables. */
    SinkTargets NONE = new SinkTargets() {
        @Override
        public void check(SinkSpec spec) {
            throw unsupported();
        }

        @Override
        public void create(SinkSpec spec) {
            throw unsupported();
        }

        @Override
        public Target open(SinkSpec spec) {
            throw unsupported();
        }

        private SqlException unsupported() {
            return SqlState.FEATURE_NOT_SUPPORTED.error("Iceberg sinks are not supported by this application");
        }
    };

    /** Where a table's readers start, and how many data files they find. */
    record Files(String metadataLocation, long dataFileCount) {}

    /** One sink's table. */
    interface Target extends AutoCloseable {
        /** The epoch at which the table equals the view, if it has one. */
        OptionalLong committedEpoch();

        /**
         * Makes the table equal the view at an epoch.
         *
         * @param after the table's epoch, if the diffs follow that; if none, they are the whole content
         * @return false if there were no diffs to follow, or another writer got there first
         */
        boolean commit(OptionalLong after, long epoch, Consumer<Consumer<Batch>> diffs);

        /** Rewrites the table into as few files as their target size allows. */
        void compact();

        Files files();

        @Override
        void close();
    }

    /** Refuses options that no table could be made for. */
    void check(SinkSpec spec);

    void create(SinkSpec spec);

    /** Never makes a table, so that an instance with the wrong catalog cannot start a second one. */
    Target open(SinkSpec spec);
}
