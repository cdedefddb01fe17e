COPY (SELECT i + 1 AS id, sometimes(i,'a',r(i,'a',9000000000000000000) - 4000000000000000000) AS big, sometimes(i,'b',word(i,'b')) AS word,
             sometimes(i,'c',money(i,'c',9000000) - 20000) AS amount, sometimes(i,'d',r(i,'d',900000) / 1000) AS ratio,
             sometimes(i,'e',r(i,'e',2) = 1) AS flag, sometimes(i,'f',day_of(i,'f')) AS day, sometimes(i,'g',moment(i,'g')) AS seen
      FROM range(getvariable('rows')) t(i)) TO 'samples.csv';
