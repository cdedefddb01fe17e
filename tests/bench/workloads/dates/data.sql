COPY (SELECT i + 1 AS id, moment(i,'s') AS started, day_of(i,'d') AS due FROM range(getvariable('rows')) t(i)) TO 'tasks.csv';
