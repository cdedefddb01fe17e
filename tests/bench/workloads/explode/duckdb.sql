CREATE VIEW orders AS FROM read_csv('orders.csv', auto_detect=false, header=true,
  columns={order_id:'BIGINT', product:'TEXT', quantity:'BIGINT', tags:'TEXT'});
COPY (SELECT order_id, product, unnest(string_split(tags, '|')) AS tag FROM orders) TO 'out/tagged.csv';
