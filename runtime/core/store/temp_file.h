/* Files in tn_limits.temp_dir that have no name, so that nobody else can open
 * them and they go with the process however it ends. Any fault fails the job. */
#ifndef TENON_CORE_STORE_TEMP_FILE_H
#define TENON_CORE_STORE_TEMP_FILE_H

#include <tenon/store/store.h>

int tn_temp_open(void);
void tn_temp_write(int file, const char *bytes, size_t size, uint64_t offset);
void tn_temp_read(int file, char *bytes, size_t size, uint64_t offset);

/* A new file of zeros, mapped. Its pages leave the process whenever that is past its limit. */
void *tn_temp_map(size_t size);
void tn_temp_unmap(void *start, size_t size);

/* Hands mapped pages back to their files if the job is past its limit. A thread does so all the
 * time, but a scan of long records maps pages faster than that, and must call this as it goes. */
void tn_temp_trim(void);

#endif
