CREATE VIEW pairs AS FROM read_csv('pairs.csv', auto_detect=false, header=true,
  columns={a:'BIGINT', b:'BIGINT',
           kind:'TEXT'});
COPY (SELECT kind, a * b + 1 AS total FROM pairs) TO 'out/sums.csv';
