package io.riffle.starter.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.starter.engine.Engine;
import io.riffle.starter.peer.PeerClient;
import io.riffle.starter.peer.Sync;
import io.riffle.starter.sink.SinkStatus;
import jakarta.servlet.http.HttpServletRequest;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** What instances ask of each other. These routes are no part of the interface, and each runs where it arrives. */
@RestController
@RequestMapping(PeerClient.PATH)
public class PeerRoutes {
    private final Engine engine;

    private final Access access;

    /**
     * Who may call these routes.
     *
     * @param token what callers must send, if anything
     * @param open whether they need none, as the public routes would let them do as much
     */
    public record Access(@Nullable String token, boolean open) {}

    PeerRoutes(Engine engine, Access access) {
        this.engine = engine;
        this.access = access;
    }

    @ModelAttribute
    void checkCaller(HttpServletRequest request) {
        byte[] sent = String.valueOf(request.getHeader("Authorization")).getBytes(UTF_8);
        if (access.token() == null
                ? !access.open()
                : !MessageDigest.isEqual(sent, ("Bearer " + access.token()).getBytes(UTF_8))) {
            throw SqlState.INSUFFICIENT_PRIVILEGE.error("instances must share a riffle.peer-token");
        }
    }

    @PostMapping(path = "/sync", consumes = MediaType.APPLICATION_JSON_VALUE)
    Sync.Answer sync(@RequestBody Sync sync) throws InterruptedException {
        return engine.peers().answer(sync);
    }

    @GetMapping(
            path = "/views/{id}/buckets/{bucket}/entries/{key:(?:[0-9a-f]{2})+}",
            produces = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    byte[] entry(@PathVariable String id, @PathVariable int bucket, @PathVariable String key) {
        return engine.peers().entry(id, bucket, HexFormat.of().parseHex(key));
    }

    @PostMapping(path = "/change", consumes = MediaType.APPLICATION_JSON_VALUE)
    long change(@RequestBody SqlRoute.Request request) {
        return engine.changeHere(
                String.valueOf(request.sql()), Objects.requireNonNullElse(request.parameters(), List.of()));
    }

    @PostMapping(path = "/sinks/{id}/status", consumes = MediaType.APPLICATION_JSON_VALUE)
    SinkStatus sink(@PathVariable String id) {
        return engine.sinks().here(id).status();
    }

    @PostMapping(path = "/sinks/{id}/compact", consumes = MediaType.APPLICATION_JSON_VALUE)
    SinkStatus compact(@PathVariable String id) {
        return engine.sinks().compactHere(id);
    }
}
