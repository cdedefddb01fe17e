COPY (SELECT i + 1 AS id, word(i,'f') || ' ' || word(i,'l') AS name, 'user' || r(i,'e',100000000) || '@example.com' AS email,
             sometimes(i,'k',pick(i,'k',['CN','FR','US','DE','BR'])) AS country, r(i,'s',1000000) / 1000 AS score,
             r(i,'a',2) = 1 AS active, sometimes(i,'t',moment(i,'t')) AS seen
      FROM range(getvariable('rows')) t(i)) TO 'people.csv';
