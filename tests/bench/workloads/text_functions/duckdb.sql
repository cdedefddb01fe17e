CREATE VIEW people AS FROM read_csv('people.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           name:'TEXT', email:'TEXT', phone:'TEXT'});
COPY (SELECT lpad(id::TEXT, 9, '0') AS code, upper(trim(left(name, 3))) AS tag, length(name) AS size,
             lower(split_part(email, '@', 2)) AS domain, replace(phone, ' ', '') AS phone, trim(substring(name, 2, 6)) AS middle
      FROM people WHERE email NOT LIKE '%.org') TO 'out/clean.csv';
