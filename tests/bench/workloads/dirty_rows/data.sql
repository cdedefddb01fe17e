COPY (SELECT * REPLACE (CASE WHEN r(order_id,'x',20) = 0 THEN 'n/a' ELSE quantity::TEXT END AS quantity) FROM orders(110000))
  TO 'orders.csv' (NEW_LINE '\r\n');
