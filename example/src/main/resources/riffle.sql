CREATE TABLE scores (game text, player text, points int) WITH (topic = 'scores');

CREATE OR REPLACE MATERIALIZED VIEW leaders AS
SELECT game, player, sum(points) AS total_points
FROM scores
GROUP BY game, player
QUALIFY row_number() OVER (PARTITION BY game ORDER BY sum(points) DESC) <= 3;
