CREATE VIEW reviews AS FROM read_csv('reviews.csv', auto_detect=false, header=true, escape='"',
  columns={id:'BIGINT',
           stars:'BIGINT', note:'TEXT'});
COPY (SELECT id, note FROM reviews WHERE stars > 0) TO 'out/kept.csv';
