CREATE TABLE orders (
  id bigint, customer_id bigint, category text, product text, amount numeric(12,2), placed timestamptz
) WITH (topic = 'shop-orders');

CREATE TABLE customers (id bigint PRIMARY KEY, region text) WITH (topic = 'shop-customers');

CREATE MATERIALIZED VIEW sales AS
  SELECT o.id, o.customer_id, c.region, o.category, o.product, o.amount, o.placed
  FROM orders o JOIN customers c ON c.id = o.customer_id;

CREATE INDEX by_customer ON sales (customer_id, placed DESC);

CREATE MATERIALIZED VIEW IF NOT EXISTS totals AS
  SELECT count(*) AS orders, sum(amount) AS revenue, count(DISTINCT customer_id) AS customers FROM sales;

CREATE MATERIALIZED VIEW IF NOT EXISTS revenue_by_region AS
  SELECT region, count(*) AS orders, sum(amount) AS revenue FROM sales GROUP BY region;

CREATE MATERIALIZED VIEW IF NOT EXISTS top_products AS
  SELECT category, rank() OVER (PARTITION BY category ORDER BY sum(amount) DESC) AS place, product, sum(amount) AS revenue
  FROM sales
  GROUP BY category, product
  QUALIFY place <= 3
  ORDER BY category, place;

CREATE SINK lake FROM revenue_by_region WITH (iceberg_table = 'shop.revenue', sort_by = 'revenue DESC', commit_interval = '10s');
