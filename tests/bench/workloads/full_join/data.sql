COPY (SELECT i + 1 AS id, word(i,'n') AS name, money(i,'b',1000000) AS balance
      FROM range(getvariable('rows') // 2) t(i) WHERE r(i,'old',10) > 0 ORDER BY r(i,'o',1000000007), i) TO 'old.csv';
COPY (SELECT i + 1 AS id, word(i,'n') AS name, money(i, if(r(i,'c',5) > 0, 'b', 'x'), 1000000) AS balance
      FROM range(getvariable('rows') // 2) t(i) WHERE r(i,'new',10) > 0 ORDER BY r(i,'p',1000000007), i) TO 'new.csv';
