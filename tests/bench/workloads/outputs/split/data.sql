COPY (SELECT *, 'store' || r(order_id,'s',50) AS store FROM orders(100000)) TO 'orders.csv';
