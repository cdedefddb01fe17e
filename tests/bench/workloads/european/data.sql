COPY (SELECT * REPLACE (replace(price::TEXT, '.', ',') AS price, strftime(ordered, '%d.%m.%Y') AS ordered) FROM orders(110000))
  TO 'orders.csv' (DELIMITER ';');
