CREATE SCHEMA `my-project.shop`
OPTIONS(location="EU");
CREATE TABLE `my-project.shop.users`
(
  id INT64 NOT NULL OPTIONS(description="The user's key; \"never\" reused"),
  email STRING(120) COLLATE 'und:ci',
  home STRUCT<street STRING OPTIONS(description="With > and ,"), `zip code` INT64 NOT NULL, at GEOGRAPHY>,
  visits ARRAY<STRUCT<day DATE, pages ARRAY<STRING>>>,
  doc JSON,
  stay RANGE<DATE>,
  `order` BYTES(10),
  PRIMARY KEY (id) NOT ENFORCED
)
DEFAULT COLLATE 'und:ci'
OPTIONS(
  description="""People;
and their visits""",
  labels=[("team", "growth")]
);
# One row for each order.
CREATE TABLE `my-project.shop.orders`
(
  id INT64 NOT NULL,
  user_id INT64,
  net NUMERIC(12, 2) DEFAULT 0 NOT NULL,
  rate NUMERIC,
  huge BIGNUMERIC,
  weight FLOAT64,
  placed_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP(),
  local_time DATETIME,
  paid BOOL,
  PRIMARY KEY (id) NOT ENFORCED,
  CONSTRAINT fk$1 FOREIGN KEY (user_id) REFERENCES my-project.shop.users(id) NOT ENFORCED
)
PARTITION BY DATE(placed_at)
CLUSTER BY user_id, paid
OPTIONS(require_partition_filter=true);
CREATE EXTERNAL TABLE `my-project.shop.drops`
OPTIONS(format="CSV");
CREATE VIEW `my-project.shop.big`
OPTIONS(description="Large orders")
AS SELECT id, net AS amount FROM `my-project.shop.orders` WHERE net > 100;
