/* Files in tn_limits.temp_dir that have no name, so that nobody else can open
 * them and they go with the process however it ends. Any fault fails the job. */
#ifndef TENON_STORE_TEMP_FILE_H
#define TENON_STORE_TEMP_FILE_H

#include <tenon/store.h>

int tn_temp_open(void);
void tn_temp_write(int file, const char *bytes, size_t size, uint64_t offset);
void tn_temp_read(int file, char *bytes, size_t size, uint64_t offset);

/* A new file of zeros, mapped. Its pages leave the process whenever that is past its limit. */
void *tn_temp_map(size_t size);
void tn_temp_unmap(void *start, size_t size);

#endif
