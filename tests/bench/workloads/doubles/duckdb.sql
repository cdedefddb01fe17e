CREATE VIEW points AS FROM read_csv('points.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           x:'DOUBLE', y:'DOUBLE', weight:'DOUBLE'});
COPY (SELECT id, y, sqrt(x * x + y * y) AS reach, round(weight * 1.1, 2) AS loaded FROM points) TO 'out/measured.csv';
