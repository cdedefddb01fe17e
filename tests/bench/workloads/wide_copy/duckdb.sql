SET VARIABLE types = ['BIGINT'] || [['BIGINT','TEXT','DECIMAL(12,2)'][k % 3 + 1] FOR k IN range(120)];
CREATE TEMP TABLE t AS FROM read_csv('export.csv', header=true, sample_size=1, types=getvariable('types'));
COPY (FROM t WHERE c000 < 50000) TO 'out/low.csv';
COPY (FROM t WHERE c000 >= 50000) TO 'out/high.csv';
