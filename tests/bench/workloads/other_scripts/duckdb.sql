CREATE VIEW people AS FROM read_csv('people.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           name:'TEXT', town:'TEXT'});
CREATE VIEW towns AS FROM read_csv('towns.csv', auto_detect=false, header=true,
  columns={town:'TEXT',
           region:'TEXT'});
COPY (SELECT id, upper(name) AS name, left(town, 2) AS stem, region FROM people JOIN towns USING (town)) TO 'out/placed.csv';
