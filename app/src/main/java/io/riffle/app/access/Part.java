package io.riffle.app.access;

import io.riffle.sql.schema.Access;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * One of {@code riffle.auth.parts}: some views, and perhaps only some of their rows, for a token or for the JWTs with a scope.
 *
 * @param column limits the rows to those in which it has the value, or that of the claim
 */
public record Part(
        @Nullable String token,
        @Nullable String scope,
        @DefaultValue List<String> views,
        @Nullable String column,
        @Nullable String claim,
        @Nullable String value) {

    /** What is wrong with it, if anything is. */
    Optional<String> fault() {
        if ((token == null) == (scope == null) || views.isEmpty()) {
            return Optional.of("needs views, and either a token or a scope");
        }
        if ((column == null ? 0 : 1)
                != Stream.of(claim, value).filter(Objects::nonNull).count()) {
            return Optional.of("limits rows by a column together with either a claim or a value");
        }
        return token != null && claim != null
                ? Optional.of("has a claim, which only a JWT has; a token takes a value")
                : Optional.empty();
    }

    /** What some parts allow together. Of two that name a view the first counts, and one whose claim is missing allows nothing. */
    static Access access(List<Part> parts, Map<String, Object> claims) {
        Map<String, Map<String, String>> views = new HashMap<>();
        for (Part part : parts) {
            Object wanted = part.claim == null ? part.value : claims.get(part.claim);
            boolean isScalar = wanted instanceof String || wanted instanceof Number || wanted instanceof Boolean;
            if (part.column == null || isScalar) {
                Map<String, String> conditions =
                        part.column == null ? Map.of() : Map.of(part.column, String.valueOf(wanted));
                part.views.forEach(view -> views.putIfAbsent(view, conditions));
            }
        }
        return new Access(false, views);
    }

    @Override
    public String toString() {
        return "Part" + views;
    }
}
