package io.riffle.pgwire;

import io.riffle.engine.Grant;
import java.util.Map;
import java.util.Optional;

/** Says who may connect. Without one, everybody may do everything. */
public interface Passwords {

    /** Those that are known beforehand, so that a client can prove one without sending it. */
    Map<String, Grant> known();

    /** Whether there are others, such as JWTs. Those must be sent, which is asked for only over TLS or on loopback. */
    boolean takesOthers();

    /** Nothing if it is not valid. It may block. */
    Optional<Grant> check(String password);
}
