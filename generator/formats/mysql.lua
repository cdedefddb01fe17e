-- MySQL and MariaDB, through MariaDB Connector/C.
return require("db.format").new({ name = "mysql", dialect = require("db.dialects.mysql") })
