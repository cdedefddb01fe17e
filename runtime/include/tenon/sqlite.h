/* The driver for SQLite files. */
#ifndef TENON_SQLITE_H
#define TENON_SQLITE_H

#include <tenon/database.h>

extern const tn_db_driver tn_sqlite_driver;

#endif
