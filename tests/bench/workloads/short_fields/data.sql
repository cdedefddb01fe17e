COPY (SELECT r(i,'a',100) AS a, r(i,'b',10) AS b, pick(i,'c',['x','y','z']) AS kind FROM range(getvariable('rows') * 3) t(i)) TO 'pairs.csv';
