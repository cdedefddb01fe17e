COPY (SELECT i + 1 AS id, r(i,'x',360000000) / 1000000 - 180 AS x, r(i,'y',1000000007) / 7919 AS y, r(i,'w',5000) / 100 AS weight
      FROM range(getvariable('rows')) t(i)) TO 'points.csv';
