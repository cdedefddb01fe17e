CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT',
           customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'});
COPY (FROM orders
      QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered DESC, order_id DESC) = 1) TO 'out/latest.csv';
