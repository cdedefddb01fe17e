COPY (SELECT id, name, coalesce(o.orders, []) AS orders, coalesce(n.notes, []) AS notes
      FROM read_csv('customers.csv', auto_detect=false, header=true, columns={id:'BIGINT', name:'TEXT'})
      LEFT JOIN (SELECT customer_id, list({order_id: order_id, product: product, quantity: quantity, ordered: ordered}) AS orders
                 FROM read_csv('orders.csv', auto_detect=false, header=true, columns={order_id:'BIGINT',
                   customer_id:'BIGINT', product:'TEXT', quantity:'BIGINT', price:'DECIMAL(12,2)', ordered:'DATE'})
                 GROUP BY customer_id) o ON customer_id = id
      LEFT JOIN (SELECT about, list({note: note}) AS notes
                 FROM read_csv('notes.csv', auto_detect=false, header=true, columns={about:'BIGINT', note:'TEXT'})
                 GROUP BY about) n ON about = id)
TO 'out/nested.jsonl' (FORMAT json);
