COPY (FROM orders(110000)) TO 'orders.csv';
