CREATE MACRO device(k) AS md5(k::TEXT)::UUID::TEXT;
COPY (SELECT device(r(i,'k',52000)) AS device, DATE '2024-01-01' + r(i,'d',10)::INT AS day, r(i,'v',100000) AS reading
      FROM range(getvariable('rows')) t(i)) TO 'readings.csv';
COPY (SELECT device(i // 10) AS device, DATE '2024-01-01' + (i % 10)::INT AS day, word(i,'o') AS owner FROM range(500000) t(i)) TO 'rentals.csv';
