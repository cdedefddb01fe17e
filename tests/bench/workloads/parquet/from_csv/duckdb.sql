COPY (FROM read_csv('orders.csv', auto_detect=false, header=true,
        columns={order_id:'BIGINT',
                 customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'}))
TO 'out/copy.parquet' (COMPRESSION zstd);
