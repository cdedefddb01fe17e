CREATE MACRO accounts(path) AS TABLE FROM read_csv(path, auto_detect=false, header=true,
  columns={id:'BIGINT', name:'TEXT', balance:'DECIMAL(12,2)'});
COPY (SELECT coalesce(n.id, o.id) AS id, coalesce(n.name, o.name) AS name, o.balance AS was, n.balance AS balance
      FROM accounts('new.csv') n FULL JOIN accounts('old.csv') o ON o.id = n.id
      WHERE n.name IS DISTINCT FROM o.name OR n.balance IS DISTINCT FROM o.balance) TO 'out/changes.csv';
