CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true, delim=';', decimal_separator=',', dateformat='%d.%m.%Y',
  columns={
           order_id:'BIGINT', customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)',
           ordered:'DATE'});
COPY (SELECT order_id, ordered, price, round(price * 1.19, 2) AS gross FROM orders) TO 'out/priced.csv';
