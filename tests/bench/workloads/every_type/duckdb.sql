CREATE VIEW samples AS FROM read_csv('samples.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           big:'BIGINT', word:'TEXT', amount:'DECIMAL(24,2)', ratio:'DOUBLE', flag:'BOOLEAN', day:'DATE',
           seen:'TIMESTAMP'});
COPY (FROM samples) TO 'out/copy.csv';
