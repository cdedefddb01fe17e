COPY (SELECT product, count(*) AS orders, sum(quantity) AS sold, max(price) AS top FROM 'orders.parquet' GROUP BY ALL)
TO 'out/products.csv';
