CREATE VIEW people AS FROM read_csv('people.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           name:'TEXT', email:'TEXT', phone:'TEXT'});
COPY (SELECT id, regexp_extract(phone, '\(([0-9]+)\)', 1) AS area, regexp_replace(phone, '[^0-9]+', '', 'g') AS digits
      FROM people WHERE regexp_matches(email, '^[A-Za-z]+[0-9]{2,}@')) TO 'out/parsed.csv';
