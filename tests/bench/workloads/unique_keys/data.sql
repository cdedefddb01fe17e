COPY (FROM orders(getvariable('rows') // 2)) TO 'orders.csv';
