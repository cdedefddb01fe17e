CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
COPY (WITH kept AS MATERIALIZED (FROM orders)
      SELECT order_id, product, 100 * quantity // total AS share
      FROM kept JOIN (SELECT customer_id, sum(quantity)::BIGINT AS total FROM kept GROUP BY ALL) USING (customer_id)) TO 'out/shares.csv';
