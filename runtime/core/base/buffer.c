/* The parts of buffers and arenas that are not inline. */
#include <tenon/base/buffer.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_SMALLEST = 256,
    ARENA_SMALLEST = 4096,
    ARENA_USUAL = 64 << 10,
    ARENA_ALIGNMENT = 16,
    ARENA_USUAL_TEXT = 256
};

void tn_buffer_grow(tn_buffer *buffer, size_t room)
{
    size_t size = tn_buffer_size(buffer);
    size_t capacity = TN_MAX(size + room + 1, TN_MAX(2 * size, (size_t)BUFFER_SMALLEST));
    buffer->data = tn_realloc(buffer->data, capacity + TN_PADDING);
    buffer->at = buffer->data + size;
    buffer->end = buffer->data + capacity;
}

void tn_buffer_free(tn_buffer *buffer)
{
    free(buffer->data);
    *buffer = (tn_buffer){0};
}

void tn_buffer_empty(tn_buffer *buffer, size_t most)
{
    if ((uintptr_t)buffer->end - (uintptr_t)buffer->data > most)
        tn_buffer_free(buffer);
    tn_buffer_cut(buffer, 0);
}

void tn_buffer_append(tn_buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(tn_buffer_push(buffer, size), bytes, size);
}

void tn_buffer_append_escaped(tn_buffer *buffer, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            tn_buffer_append(buffer, "\\", 1);
        tn_buffer_append(buffer, text, 1);
    }
}

/* Gives the whole length, even if it does not fit. */
static size_t print_within(char *to, size_t room, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(to, room, format, copy);
    va_end(copy);
    if (length < 0)
        tn_fail(TN_EXIT_LIMIT, "a text is too long to print");
    return (size_t)length;
}

void tn_buffer_vprintf(tn_buffer *buffer, const char *format, va_list arguments)
{
    size_t length = print_within(NULL, 0, format, arguments);
    print_within(tn_buffer_push(buffer, length), length + 1, format, arguments);
}

void tn_buffer_printf(tn_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tn_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

/* Blocks after the current one are spares, left by a reset or a rewind. */
struct tn_arena_block {
    struct tn_arena_block *previous, *next;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

static void arena_enter(tn_arena *arena, struct tn_arena_block *block, size_t load)
{
    *arena = (tn_arena){block->bytes, block->bytes + block->size, block, load + block->size};
}

/* Spares of the wrong size are freed, so that the large blocks of a few long texts do not accumulate. */
void tn_arena_grow(tn_arena *arena, size_t room)
{
    struct tn_arena_block *current = arena->block, *next = current ? current->next : NULL;

    /* Twice the room, since a reservation is often a loose bound that is repeated for every row. */
    const size_t size = TN_MAX(2 * room, (size_t)(current ? ARENA_USUAL : ARENA_SMALLEST));
    while (next && (next->size <= room || next->size > 2 * size)) {
        struct tn_arena_block *unfit = next;
        next = next->next;
        free(unfit);
    }
    if (!next) {
        next = tn_realloc(NULL, sizeof *next + size + TN_PADDING);
        *next = (struct tn_arena_block){.size = size};
    }
    next->previous = current;
    if (current)
        current->next = next;
    arena_enter(arena, next, arena->load);
}

void tn_arena_reset(tn_arena *arena)
{
    struct tn_arena_block *first = arena->block;
    arena->load = 0;
    if (!first)
        return;
    while (first->previous)
        first = first->previous;
    arena_enter(arena, first, 0);
}

void tn_arena_rewind(tn_arena *arena, const tn_arena *mark)
{
    if (mark->block)
        *arena = *mark;
    else
        tn_arena_reset(arena);
    arena->load = mark->load;
}

void tn_arena_free(tn_arena *arena)
{
    tn_arena_reset(arena);
    for (struct tn_arena_block *block = arena->block, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (tn_arena){0};
}

void *tn_arena_alloc(tn_arena *arena, size_t size)
{
    char *start = tn_arena_reserve(arena, size + ARENA_ALIGNMENT);
    start += -(uintptr_t)start % ARENA_ALIGNMENT;
    arena->at = start + size;
    return start;
}

static tn_str arena_keep_terminated(tn_arena *arena, size_t length)
{
    arena->at[length] = '\0';
    return (tn_str){tn_arena_keep(arena, arena->at + length + 1).ptr, length};
}

tn_str tn_arena_copy(tn_arena *arena, const void *bytes, size_t size)
{
    char *at = tn_arena_reserve(arena, size + 1);
    if (size)
        memcpy(at, bytes, size);
    return arena_keep_terminated(arena, size);
}

tn_str tn_arena_vprintf(tn_arena *arena, const char *format, va_list arguments)
{
    size_t length = print_within(tn_arena_reserve(arena, ARENA_USUAL_TEXT), ARENA_USUAL_TEXT, format, arguments);
    if (length >= ARENA_USUAL_TEXT)
        print_within(tn_arena_reserve(arena, length + 1), length + 1, format, arguments);
    return arena_keep_terminated(arena, length);
}

tn_str tn_arena_printf(tn_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tn_str text = tn_arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

bool tn_eval_fail(tn_eval *ev, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ev->error = tn_arena_vprintf(&ev->arena, format, arguments);
    va_end(arguments);
    return false;
}
