/* The driver for SQLite files. */
#ifndef TENON_SQLITE_SQLITE_H
#define TENON_SQLITE_SQLITE_H

#include <sqlite3.h>
#include <tenon/database/database.h>

/* For pragma table_list and 64-bit counts of changes. */
#if SQLITE_VERSION_NUMBER < 3037000
#error "a job that uses sqlite needs SQLite 3.37 or later"
#endif

extern const tn_db_driver tn_sqlite_driver;

#endif
