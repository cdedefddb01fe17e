/* The driver for PostgreSQL, through libpq. */
#ifndef TENON_POSTGRES_H
#define TENON_POSTGRES_H

#include <tenon/database.h>

extern const tn_db_driver tn_postgres_driver;

#endif
