/* The driver for MySQL and MariaDB, through libmariadb. */
#ifndef TENON_MYSQL_H
#define TENON_MYSQL_H

#include <tenon/database.h>

extern const tn_db_driver tn_mysql_driver;

#endif
