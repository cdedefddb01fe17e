CREATE MACRO cyrillic(i, salt) AS translate(strip_accents(word(i, salt)), 'ABCDEFGHIJKLMNOabcdefghiklmnorstvy', 'АБЦДЕФГХИЖКЛМНОабцдефгхиклмнорствы');
CREATE MACRO town(k) AS chr(20000 + r(k,'a',3000)::INT) || chr(20000 + r(k,'b',3000)::INT) || chr(24000 + k::INT) || '市';
COPY (SELECT i + 1 AS id, cyrillic(i,'f') || ' ' || cyrillic(i,'l') AS name, town(r(i,'t',5500)) AS town
      FROM range(getvariable('rows')) t(i)) TO 'people.csv';
COPY (SELECT town(i) AS town, pick(i,'r',['Βορράς','Νότος','Ανατολή','Δύση']) AS region FROM range(5000) t(i)) TO 'towns.csv';
