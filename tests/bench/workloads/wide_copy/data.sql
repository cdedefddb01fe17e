COPY (PIVOT (SELECT i, printf('c%03d', k) AS name, CASE k % 3 WHEN 0 THEN r(i,k,100000)::TEXT WHEN 1 THEN word(i,k::TEXT) ELSE money(i,k,99999)::TEXT END AS value
             FROM range(getvariable('rows') // 20) t(i), range(120) u(k)) ON name USING first(value) ORDER BY i) TO 'export.csv';
