COPY (FROM read_csv('people.csv', auto_detect=false, header=true,
        columns={id:'BIGINT', name:'TEXT', email:'TEXT', country:'TEXT', score:'DOUBLE', active:'BOOL', seen:'TIMESTAMP'}))
TO 'out/copy.parquet' (COMPRESSION zstd);
