CREATE VIEW readings AS FROM read_csv('readings.csv', auto_detect=false, header=true,
  columns={device:'TEXT',
           day:'DATE', reading:'BIGINT'});
CREATE VIEW rentals AS FROM read_csv('rentals.csv', auto_detect=false, header=true,
  columns={device:'TEXT',
           day:'DATE', owner:'TEXT'});
COPY (SELECT readings.*, owner FROM readings LEFT JOIN rentals USING (device, day)) TO 'out/owned.csv';
