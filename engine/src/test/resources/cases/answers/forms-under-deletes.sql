-- Equal values are one group, which shows a form that one of its rows has. Once that row is gone, it shows another.
CREATE TABLE v(id int PRIMARY KEY, n numeric, term interval, f float8, doc jsonb, list numeric[]);
CREATE MATERIALIZED VIEW grouped AS SELECT concat_ws('|', n, term, f, doc, list) AS key, count(*) AS n, max(id) AS last FROM v GROUP BY n, term, f, doc, list;
CREATE MATERIALIZED VIEW rolled AS SELECT concat_ws('|', n, term) AS key, count(*) AS n FROM v GROUP BY ROLLUP (n, term);
CREATE MATERIALIZED VIEW different AS SELECT concat_ws('|', n, doc) AS key FROM (SELECT DISTINCT n, doc FROM v) d;
CREATE MATERIALIZED VIEW united AS SELECT term::text FROM (SELECT term FROM v UNION SELECT term FROM v WHERE id > 1) u;
CREATE MATERIALIZED VIEW totals AS SELECT count(DISTINCT n) AS c, sum(DISTINCT n)::text AS n, sum(DISTINCT term)::text AS term, array_agg(DISTINCT f)::text AS f, jsonb_agg(DISTINCT list)::text AS lists FROM v;
CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM (SELECT DISTINCT n, term, f, doc, list FROM v) d;
INSERT INTO v VALUES (1, 1.50, '1 month', '-0', '{"a": 1.0}', '{2.0}'), (2, 1.500, '720 hours', '0', '{"a": 1.00}', '{2.00}');
-- counted => [[1]]
DELETE FROM v WHERE id = 2;
-- grouped => [["1.50|1 mon|-0|{\"a\": 1.0}|{2.0}",1,1]]
-- rolled => [["",1],["1.50|1 mon",1],["1.50",1]]
-- different => [["1.50|{\"a\": 1.0}"]]
-- united => [["1 mon"]]
-- totals => [[1,"1.50","1 mon","{-0}","[[2.0]]"]]
INSERT INTO v VALUES (2, 1.500, '720 hours', '0', '{"a": 1.00}', '{2.00}'), (3, 1.500, '720 hours', '0', '{"a": 1.00}', '{2.00}');
-- counted => [[1]]
DELETE FROM v WHERE id = 1;
-- grouped => [["1.500|720:00:00|0|{\"a\": 1.00}|{2.00}",2,3]]
-- rolled => [["",2],["1.500|720:00:00",2],["1.500",2]]
-- different => [["1.500|{\"a\": 1.00}"]]
-- united => [["720:00:00"]]
-- totals => [[1,"1.500","720:00:00","{0}","[[2.00]]"]]
DELETE FROM v;
-- grouped => []
-- totals => [[0,null,null,null,null]]
