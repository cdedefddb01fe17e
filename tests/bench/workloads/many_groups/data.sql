COPY (FROM orders(getvariable('rows') // 5)) TO 'orders.csv';
