package io.riffle.topology.read;

/** Another definition took over a view's name while a read waited for it. The read should start again by that name. */
public final class RetiredException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public RetiredException(String name) {
        super("\"" + name + "\" was replaced");
    }
}
