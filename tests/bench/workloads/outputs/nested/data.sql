SET VARIABLE customers = getvariable('rows') // 5;
COPY (SELECT i + 1 AS id, word(i,'f') || ' ' || word(i,'l') AS name FROM range(getvariable('customers')) t(i))
TO 'customers.csv';
COPY (FROM orders(getvariable('customers'))) TO 'orders.csv';
COPY (SELECT 1 + r(i,'a',getvariable('customers')) AS about, word(i,'t') AS note FROM range(getvariable('customers')) t(i))
TO 'notes.csv';
