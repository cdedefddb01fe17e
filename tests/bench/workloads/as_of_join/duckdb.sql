-- Left to itself, DuckDB may pick a nested loop.
SET asof_loop_join_threshold=0;
CREATE VIEW trades AS FROM read_csv('trades.csv', auto_detect=false, header=true,
  columns={id:'BIGINT', symbol:'TEXT', traded:'TIMESTAMP', quantity:'BIGINT'});
CREATE VIEW quotes AS FROM read_csv('quotes.csv', auto_detect=false, header=true,
  columns={symbol:'TEXT', quoted:'TIMESTAMP', price:'DECIMAL(12,2)'});
COPY (SELECT id, trades.symbol, quantity, price
      FROM trades ASOF LEFT JOIN quotes ON quotes.symbol = trades.symbol AND traded >= quoted) TO 'out/priced.csv';
