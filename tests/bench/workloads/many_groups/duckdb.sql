CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
COPY (SELECT customer_id, count(*) AS n, sum(price) AS spent, min(ordered) AS since FROM orders GROUP BY ALL)
  TO 'out/customers.csv';
