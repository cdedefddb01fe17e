COPY (FROM orders(110000)) TO 'orders.parquet';
COPY (SELECT i + 1 AS id, word(i,'f') || ' ' || word(i,'l') AS name, pick(i,'k',['CN','FR','US','DE','BR']) AS country,
             'user' || i || '@example.com' AS email
      FROM range(100000) t(i) ORDER BY r(i,'o',1000000007), i) TO 'customers.parquet';
