package io.riffle.topology.read;

/**
 * A sink's claim on its view. The sink runs on the instance that has bucket 0. Each time that bucket arrives here a new
 * term begins, and all epochs are kept apart until the sink has found out and leased the ones that it needs.
 */
public final class Anchor implements AutoCloseable {
    private final ViewState view;
    private volatile long settledTerm;

    Anchor(ViewState view) {
        this.view = view;
    }

    /** Says that the sink has its leases for this {@link ViewState#term}. */
    public void settle(long term) {
        settledTerm = term;
    }

    boolean isSettled(long term) {
        return settledTerm == term;
    }

    @Override
    public void close() {
        view.release(this);
    }
}
