/* Allocation that fails the job instead of returning NULL. */
#include <tenon/base.h>

#include <stdlib.h>
#include <tenon/base/buffer.h>

static void *memory_or_fail(void *memory, size_t size)
{
    if (!memory)
        tn_fail(TN_EXIT_LIMIT, "out of memory, asking for %zu bytes; a lower --memory makes the job spill sooner",
                size);
    return memory;
}

void *tn_alloc(size_t size)
{
    return memory_or_fail(calloc(1, size ? size : 1), size);
}

void *tn_realloc(void *memory, size_t size)
{
    return memory_or_fail(realloc(memory, size ? size : 1), size);
}

char *tn_format(const char *format, ...)
{
    tn_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tn_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}
