package io.riffle.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.starter.api.RiffleTester;
import org.junit.jupiter.api.Test;

/** The SQL alone, with no broker. */
class LeadersSqlTest {
    private final RiffleTester riffle = new RiffleTester("scores").executeResource("riffle.sql");

    private void score(String player, int points) {
        riffle.send(
                "scores", null, "{\"game\": \"chess\", \"player\": \"" + player + "\", \"points\": " + points + "}");
    }

    /** The manual shows this one. */
    @Test
    void aFirstScoreLeads() {
        riffle.send("scores", null, "{\"game\": \"chess\", \"player\": \"ann\", \"points\": 3}");

        assertThat(riffle.query(Leaderboard.Leader.class, Leaderboard.LEADERS, "chess"))
                .containsExactly(new Leaderboard.Leader("ann", 3));
    }

    @Test
    void theThreeBestPlayersOfAGameLead() {
        score("ann", 3);
        score("bob", 4);
        score("cy", 1);
        score("di", 2);
        score("ann", 2);
        riffle.send("scores", null, "not JSON");

        assertThat(riffle.query(Leaderboard.Leader.class, Leaderboard.LEADERS, "chess"))
                .containsExactly(
                        new Leaderboard.Leader("ann", 5),
                        new Leaderboard.Leader("bob", 4),
                        new Leaderboard.Leader("di", 2));
        assertThat(riffle.errorCount("SELECT * FROM leaders")).isEqualTo(1);
    }
}
