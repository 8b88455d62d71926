package io.riffle.starter.rest;

import io.riffle.engine.Engine;
import io.riffle.engine.sink.SinkStatus;
import java.util.List;
import java.util.Optional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The state of sinks, and compaction on request. */
@RestController
@RequestMapping("/v1/sinks")
public class SinkRoutes {
    private final Engine engine;
    private final Permissions permissions;

    SinkRoutes(Engine engine, Optional<Permissions> permissions) {
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @ModelAttribute
    void checkCaller() {
        permissions.requireWhole();
    }

    @GetMapping
    List<SinkStatus> sinks() {
        return engine.sinks().all();
    }

    @GetMapping("/{name}")
    SinkStatus sink(@PathVariable String name) {
        return engine.sinks().status(name);
    }

    @PostMapping("/{name}/compact")
    SinkStatus compact(@PathVariable String name) {
        return engine.sinks().compact(name);
    }
}
