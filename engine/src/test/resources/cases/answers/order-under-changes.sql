-- The order of a plain view is followed as rows come and go, and arrays with no order line up.
CREATE TABLE steps(n int PRIMARY KEY, page text, tags text[]);
CREATE VIEW latest AS SELECT n, page FROM steps ORDER BY n DESC;
CREATE MATERIALIZED VIEW trail AS SELECT string_agg(page, '<') AS pages FROM latest;
CREATE MATERIALIZED VIEW places AS SELECT page, row_number() OVER () AS place, lag(page) OVER () AS next FROM latest;
CREATE MATERIALIZED VIEW last_two AS SELECT page FROM latest LIMIT 2;
CREATE MATERIALIZED VIEW all_tags AS SELECT string_agg(tag, '') AS tags FROM (SELECT * FROM steps ORDER BY n) s, unnest(tags) tag;
CREATE MATERIALIZED VIEW pairs AS SELECT unnest(ns) AS n, unnest(pages) AS page FROM (SELECT array_agg(n) AS ns, array_agg(page) AS pages FROM steps) s;
INSERT INTO steps VALUES (1, 'home', '{b,a}'), (2, 'search', '{b,a}'), (4, 'cart', '{z,x,y}');
-- trail => [["cart<search<home"]]
-- places => [["cart",1,null],["search",2,"cart"],["home",3,"search"]]
-- last_two => [["cart"],["search"]]
-- all_tags => [["babazxy"]]
-- pairs => [[1,"home"],[2,"search"],[4,"cart"]]
INSERT INTO steps VALUES (3, 'item', '{d,c}');
UPDATE steps SET n = 5 WHERE n = 1;
DELETE FROM steps WHERE n = 2;
-- trail => [["home<cart<item"]]
-- places => [["home",1,null],["cart",2,"home"],["item",3,"cart"]]
-- last_two => [["home"],["cart"]]
-- all_tags => [["dczxyba"]]
-- pairs => [[4,"cart"],[3,"item"],[5,"home"]]
