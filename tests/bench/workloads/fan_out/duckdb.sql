CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
CREATE VIEW tags AS FROM read_csv('tags.csv', auto_detect=false, header=true,
  columns={customer_id:'BIGINT',
           tag:'TEXT', least:'BIGINT'});
COPY (SELECT order_id, product, tag FROM orders JOIN tags USING (customer_id) WHERE quantity >= tags.least) TO 'out/tagged.csv';
