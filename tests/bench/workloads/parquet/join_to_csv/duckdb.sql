COPY (SELECT order_id, product, quantity, price, ordered, name, country
      FROM 'orders.parquet' JOIN 'customers.parquet' ON id = customer_id) TO 'out/matched.csv';
