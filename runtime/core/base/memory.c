#include <tenon/base.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        tn_fail(TN_EXIT_LIMIT, "a text is too long to print");
    char *text = tn_alloc((size_t)length + 1 + TN_PADDING);
    (void)vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}
