package io.riffle.engine;

import io.riffle.sql.schema.Access;
import java.time.Instant;
import java.util.Optional;

/** What a token allows, and until when if it expires. */
public record Grant(Access access, Optional<Instant> expiresAt) {

    public static final Grant ALL = new Grant(Access.ALL, Optional.empty());
}
