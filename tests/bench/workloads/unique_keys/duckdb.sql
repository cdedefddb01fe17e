CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
COPY (SELECT DISTINCT ON (customer_id) * FROM orders ORDER BY order_id) TO 'out/firsts.csv';
