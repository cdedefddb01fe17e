-- db-benchmark's table for groupings: keys with 100 values, and keys with a value for every 100 rows.
-- v3 has six places, as there, but is in 64ths, so that its sums are exact in any order and can be compared.
COPY (SELECT printf('id%03d', 1 + r(i,'1',100)) AS id1, printf('id%03d', 1 + r(i,'2',100)) AS id2,
             printf('id%010d', 1 + r(i,'3',getvariable('rows') // 100)) AS id3,
             1 + r(i,'4',100) AS id4, 1 + r(i,'5',100) AS id5, 1 + r(i,'6',getvariable('rows') // 100) AS id6,
             1 + r(i,'v1',5) AS v1, 1 + r(i,'v2',15) AS v2, r(i,'v3',6400) / 64 AS v3
      FROM range(getvariable('rows')) t(i)) TO 'x.csv';
