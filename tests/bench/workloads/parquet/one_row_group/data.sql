COPY (FROM orders(110000)) TO 'orders.parquet' (ROW_GROUP_SIZE 100000000);
