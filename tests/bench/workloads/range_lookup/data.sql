COPY (SELECT i + 1 AS id, r(i,'a',4000000000) AS address, word(i,'w') AS page FROM range(getvariable('rows')) t(i)) TO 'visits.csv';
COPY (SELECT i * 20000 AS low, i * 20000 + 10000 + r(i,'h',9999) AS high, word(i,'c') AS city
      FROM range(200000) t(i) ORDER BY r(i,'o',1000000007), i) TO 'blocks.csv';
