package io.riffle.example;

import io.riffle.starter.api.Riffle;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Serves the view that {@code riffle.sql} defines. */
@SpringBootApplication
@RestController
public class Leaderboard {
    /** A row of the view. */
    public record Leader(String player, long totalPoints) {}

    static final String LEADERS = "SELECT player, total_points FROM leaders WHERE game = $1 ORDER BY total_points DESC";

    private final Riffle riffle;

    Leaderboard(Riffle riffle) {
        this.riffle = riffle;
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Leaderboard.class, arguments);
    }

    @GetMapping("/games/{game}/leaders")
    List<Leader> leaders(@PathVariable String game) {
        return riffle.query(Leader.class, LEADERS, game);
    }
}
