CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
COPY (SELECT order_id, customer_id, ordered, price,
             sum(price) OVER (PARTITION BY customer_id ORDER BY ordered, order_id ROWS UNBOUNDED PRECEDING) AS spent,
             rank() OVER (PARTITION BY customer_id ORDER BY price DESC) AS place
      FROM orders) TO 'out/running.csv';
