COPY (SELECT order_id, product, quantity,
             array_to_string([word(order_id * 8 + n, 't') FOR n IN range(1 + r(order_id,'n',7))], '|') AS tags
      FROM orders(50000) LIMIT getvariable('rows') // 2) TO 'orders.csv';
