-- The ranges never overlap, so the peers may use their as-of joins. Left to itself, DuckDB picks a nested loop.
SET asof_loop_join_threshold=0;
CREATE VIEW visits AS FROM read_csv('visits.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           address:'BIGINT', page:'TEXT'});
CREATE VIEW blocks AS FROM read_csv('blocks.csv', auto_detect=false, header=true,
  columns={low:'BIGINT',
           high:'BIGINT', city:'TEXT'});
COPY (SELECT id, page, city FROM visits ASOF JOIN blocks ON address >= low WHERE address <= high) TO 'out/placed.csv';
