COPY (SELECT i + 1 AS id, word(r(i,'s',500),'s') AS symbol, moment(i,'t') AS traded, 1 + r(i,'q',900) AS quantity
      FROM range(getvariable('rows')) t(i)) TO 'trades.csv';
-- No two quotes have the same time, so that the peers have no tie to break.
COPY (SELECT word(r(i,'z',500),'s') AS symbol, TIMESTAMP '2019-01-01' + to_seconds(i * 400 + r(i,'t',400)) AS quoted,
             money(i,'p',200000) AS price
      FROM range(500000) t(i) ORDER BY r(i,'o',1000000007), i) TO 'quotes.csv';
