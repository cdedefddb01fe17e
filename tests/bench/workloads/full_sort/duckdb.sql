CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
SET preserve_insertion_order=true;
COPY (FROM orders ORDER BY product, price DESC, order_id) TO 'out/sorted.csv';
