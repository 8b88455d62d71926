package io.riffle.starter.rest;

import io.riffle.core.error.SqlState;
import io.riffle.engine.Engine;
import io.riffle.engine.peer.PeerClient;
import io.riffle.engine.peer.PeerSecret;
import io.riffle.engine.peer.Sync;
import io.riffle.engine.sink.SinkStatus;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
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

    private final PeerSecret secret;
    private final Optional<Pages> pages;

    PeerRoutes(Engine engine, PeerSecret secret, Optional<Pages> pages) {
        this.pages = pages;
        this.engine = engine;
        this.secret = secret;
    }

    @ModelAttribute
    void checkCaller(HttpServletRequest request) {
        if (!secret.isIn(request.getHeader("Authorization"))) {
            throw SqlState.INSUFFICIENT_PRIVILEGE.error("only other instances of this deployment may call this route");
        }
    }

    @PostMapping(path = "/sync", consumes = MediaType.APPLICATION_JSON_VALUE)
    Sync.Answer sync(@RequestBody Sync sync) {
        return engine.peers().answer(sync, Duration.ofSeconds(1));
    }

    @GetMapping(
            path = "/views/{id}/buckets/{bucket}/entries/{key:(?:[0-9a-f]{2})+}",
            produces = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    byte[] entry(@PathVariable String id, @PathVariable int bucket, @PathVariable String key) {
        return engine.peers().entry(id, bucket, HexFormat.of().parseHex(key));
    }

    @PostMapping(path = "/change", consumes = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    byte[] change(InputStream statement) throws IOException {
        return engine.changeHere(statement.readAllBytes());
    }

    @GetMapping(path = "/cursors/{name}", produces = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    byte[] cursor(@PathVariable String name) {
        Optional<Pages.Resumed> found = pages.flatMap(all -> all.here(name));
        found.ifPresent(resumed -> resumed.lease().close());
        return found.map(resumed -> resumed.cursor().toBytes()).orElse(new byte[0]);
    }

    @PostMapping(path = "/commit", consumes = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    void commit(InputStream diffs) throws IOException {
        engine.commitHere(diffs.readAllBytes());
    }

    @PostMapping(path = "/tables/{id}/rows", consumes = MediaType.APPLICATION_OCTET_STREAM_VALUE)
    String load(@PathVariable String id, InputStream rows) throws IOException {
        return Long.toString(engine.loadHere(id, rows));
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
