CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
COPY (SELECT year(ordered) AS year, sum(quantity) AS sold, max(price) AS top, count(DISTINCT product) AS kinds
      FROM orders GROUP BY ALL) TO 'out/years.csv';
