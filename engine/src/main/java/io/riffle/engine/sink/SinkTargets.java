package io.riffle.engine.sink;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.topology.read.Changes;
import java.util.Optional;
import java.util.OptionalLong;

/** Makes and opens the tables or topics that sinks write. Failures are {@link SqlException}s. */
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

    /** One sink's table or topic. */
    interface Target extends AutoCloseable {
        /**
         * The epoch at which the target equals the view. It is 0 if the target no longer says, and there is none only if the
         * target shows that the sink has committed nothing.
         */
        OptionalLong committedEpoch();

        /** The epoch of a commit that an earlier writer left half done. The next commit must be to that one. */
        default OptionalLong begunEpoch() {
            return OptionalLong.empty();
        }

        /** Whether a commit that follows no epoch would take rows out of the target. */
        default boolean hasRowsToReplace() {
            return false;
        }

        /**
         * Makes the target equal the view at a later epoch, or with no earlier one replaces its content.
         * @param keep must run before anything is committed, and as late as may be. It has the view keep the later epoch
         * @return false if the changes came to nothing and so were not recorded, or another writer got there first
         */
        boolean commit(Changes changes, Runnable keep);

        /** Rewrites a table into as few files as their target size allows. */
        void compact();

        Optional<Files> files();

        @Override
        void close();
    }

    /** Refuses options or columns that the target could not take. */
    void check(SinkSpec spec);

    void create(SinkSpec spec);

    /** Never makes a table, so that an instance with the wrong catalog cannot start a second one. */
    Target open(SinkSpec spec);
}
