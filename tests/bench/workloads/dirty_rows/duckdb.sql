CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true, ignore_errors=true,
  columns={
           order_id:'BIGINT', customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)',
           ordered:'DATE'});
COPY (SELECT order_id, product, quantity * price AS total FROM orders) TO 'out/sound.csv';
