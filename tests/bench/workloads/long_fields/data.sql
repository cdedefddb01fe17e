COPY (SELECT i + 1 AS id, r(i,'s',5) AS stars,
             rtrim(repeat(word(i,'a') || ' ' || word(i,'b') || pick(i,'p',[' ',' ',' and ',', ','. ']), 5 + r(i,'n',35)))
               || pick(i,'q',['','','','','',' "So" true']) AS note
      FROM range(getvariable('rows') // 8) t(i)) TO 'reviews.csv';
