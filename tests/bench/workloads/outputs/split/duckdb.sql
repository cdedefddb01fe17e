COPY (FROM read_csv('orders.csv', auto_detect=false, header=true, columns={order_id:'BIGINT', customer_id:'BIGINT',
        product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE', store:'TEXT'}))
TO 'out' (FORMAT csv, PARTITION_BY (store), WRITE_PARTITION_COLUMNS true);
