CREATE VIEW x AS FROM read_csv('x.csv', auto_detect=false, header=true,
  columns={id1:'TEXT', id2:'TEXT', id3:'TEXT', id4:'BIGINT', id5:'BIGINT', id6:'BIGINT',
           v1:'BIGINT', v2:'BIGINT', v3:'DOUBLE'});
COPY (SELECT id4, id5, median(v3) AS middle, round(stddev_samp(v3), 6) AS deviation FROM x GROUP BY id4, id5)
  TO 'out/answer.csv';
