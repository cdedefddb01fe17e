/* The generator's host: a Lua state that holds LPeg, the C modules of modules/
 * and the scripts that were embedded when Tenon was built. */
#ifndef TENON_HOST_H
#define TENON_HOST_H

#include <lauxlib.h>
#include <signal.h>
#include <stddef.h>

typedef struct host_resource {
    const char *name;
    size_t offset, size; /* within host_resource_bytes */
} host_resource;

/* Written by embed.c. The list is sorted by name. */
extern const host_resource host_resources[];
extern const size_t host_resource_count;
extern const char host_resource_bytes[];
extern const char host_fingerprint[];

/* Returns NULL when there is none of that name. */
const host_resource *host_find_resource(const char *name);

/* Between these two calls the first SIGHUP, SIGINT or SIGTERM is only noted,
 * which gives the script time to remove its temporary files. */
void host_defer_stop(void);
void host_stop_if_asked(void);
extern volatile sig_atomic_t host_stop_signal;

/* Runs `script`, which returns the exit status, with the program's arguments
 * as `...`. An error that escapes is reported as a fault in Tenon. */
int host_run(const char *script, int argc, char **argv);

#endif
