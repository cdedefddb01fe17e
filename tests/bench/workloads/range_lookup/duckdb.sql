CREATE VIEW visits AS FROM read_csv('visits.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           address:'BIGINT', page:'TEXT'});
CREATE VIEW blocks AS FROM read_csv('blocks.csv', auto_detect=false, header=true,
  columns={low:'BIGINT',
           high:'BIGINT', city:'TEXT'});
COPY (SELECT id, page, city FROM visits JOIN blocks ON address BETWEEN low AND high) TO 'out/placed.csv';
