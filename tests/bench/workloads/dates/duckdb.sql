CREATE VIEW tasks AS FROM read_csv('tasks.csv', auto_detect=false, header=true,
  columns={id:'BIGINT',
           started:'TIMESTAMP', due:'DATE'});
COPY (SELECT id, started + INTERVAL 90 MINUTE AS ended, (due + INTERVAL 1 MONTH)::DATE AS reminder, week(started) AS week,
             due - started::DATE AS days, strftime(due, '%d.%m.%Y') AS shown FROM tasks) TO 'out/planned.csv';
