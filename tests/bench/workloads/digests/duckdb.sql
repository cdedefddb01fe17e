CREATE VIEW people AS FROM read_csv('people.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           name:'TEXT', email:'TEXT', phone:'TEXT'});
COPY (SELECT id, md5(name) AS name, sha256(email) AS email FROM people) TO 'out/hidden.csv';
