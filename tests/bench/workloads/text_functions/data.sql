COPY (SELECT i + 1 AS id, word(i,'f') || ' ' || word(i,'l') AS name,
             strip_accents(word(i,'u')) || r(i,'n',999) || '@' || pick(i,'d',['Example.com','mail.example','EXAMPLE.org']) AS email,
             '+' || (1 + r(i,'c',98)) || ' (' || (100 + r(i,'a',900)) || ') ' || (1000000 + r(i,'p',9000000)) AS phone
      FROM range(getvariable('rows')) t(i)) TO 'people.csv';
