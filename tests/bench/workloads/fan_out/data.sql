COPY (FROM orders(50000) LIMIT getvariable('rows') // 2) TO 'orders.csv';
COPY (SELECT 1 + r(i,'c',50000) AS customer_id, word(i,'t') AS tag, 1 + r(i,'l',40) AS least FROM range(200000) t(i)) TO 'tags.csv';
