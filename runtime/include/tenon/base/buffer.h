/* Growing buffers and arenas. Both start zeroed, belong to one thread at a
 * time, and keep TN_PADDING spare bytes after all the room that they give. */
#ifndef TENON_BASE_BUFFER_H
#define TENON_BASE_BUFFER_H

#include <stdarg.h>
#include <tenon/base.h>

/* Contiguous bytes, which move when they grow.
 *
 *     char *at = tn_buffer_reserve(out, most);
 *     ...
 *     out->at = at; */
typedef struct tn_buffer {
    char *data, *at, *end;
} tn_buffer;

void tn_buffer_grow(tn_buffer *buffer, size_t room);
void tn_buffer_free(tn_buffer *buffer);

/* Empties the buffer, and frees it if it has more room than `most`, so that one long row does not keep it large. */
void tn_buffer_empty(tn_buffer *buffer, size_t most);

/* Unlike tn_put(), takes bytes with no padding. */
void tn_buffer_append(tn_buffer *buffer, const void *bytes, size_t size);
void tn_buffer_printf(tn_buffer *buffer, const char *format, ...) TN_PRINTF(2);
void tn_buffer_vprintf(tn_buffer *buffer, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

/* Puts a backslash before each byte that is among `special`. */
void tn_buffer_append_escaped(tn_buffer *buffer, const char *text, const char *special);

TN_INLINE char *tn_buffer_reserve(tn_buffer *buffer, size_t room)
{
    if (TN_UNLIKELY((uintptr_t)buffer->end - (uintptr_t)buffer->at <= room))
        tn_buffer_grow(buffer, room);
    return buffer->at;
}

/* Copies a string literal into reserved room, and gives the end. */
#define TN_PUT_LITERAL(at, literal) ((char *)memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* Adds `size` unset bytes: the way to push onto a buffer that holds an array. */
TN_INLINE void *tn_buffer_push(tn_buffer *buffer, size_t size)
{
    char *start = tn_buffer_reserve(buffer, size);
    buffer->at = start + size;
    return start;
}

TN_INLINE size_t tn_buffer_size(const tn_buffer *buffer)
{
    return (uintptr_t)buffer->at - (uintptr_t)buffer->data;
}

TN_INLINE void tn_buffer_cut(tn_buffer *buffer, size_t size)
{
    buffer->at = size ? buffer->data + size : buffer->data;
}

TN_INLINE tn_str tn_buffer_text(const tn_buffer *buffer)
{
    return buffer->data ? (tn_str){buffer->data, tn_buffer_size(buffer)} : TN_STR("");
}

/* Bytes that stay where they are until the arena is reset.
 *
 *     char *start = tn_arena_reserve(arena, most);
 *     tn_str text = tn_arena_keep(arena, print(start)); */
typedef struct tn_arena {
    char *at, *end;
    struct tn_arena_block *block;
    size_t load; /* bytes of the blocks in use, plus any that the owner has charged; a rewind restores it */
} tn_arena;

void tn_arena_grow(tn_arena *arena, size_t room);
void tn_arena_reset(tn_arena *arena);
void tn_arena_free(tn_arena *arena);

/* Releases what was taken since `mark`, an earlier copy of the arena. */
void tn_arena_rewind(tn_arena *arena, const tn_arena *mark);

/* Unset memory, aligned for any type. */
void *tn_arena_alloc(tn_arena *arena, size_t size);

/* These give padded text with a terminator after its length. */
tn_str tn_arena_copy(tn_arena *arena, const void *bytes, size_t size);
tn_str tn_arena_printf(tn_arena *arena, const char *format, ...) TN_PRINTF(2);
tn_str tn_arena_vprintf(tn_arena *arena, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

/* User data for a message: in quotes, with secrets masked, escaped, and shortened if it is long. */
const char *tn_arena_quote(tn_arena *arena, tn_str text);

/* The same for a value that an expression may have made. No mask can recognise upper(:secret),
 * so a job that sets `tn_computes_on_secret` shows none of these. */
const char *tn_arena_quote_computed(tn_arena *arena, tn_str text);
extern bool tn_computes_on_secret;

TN_INLINE char *tn_arena_reserve(tn_arena *arena, size_t room)
{
    if (TN_UNLIKELY((uintptr_t)arena->end - (uintptr_t)arena->at <= room))
        tn_arena_grow(arena, room);
    return arena->at;
}

/* Keeps the bytes from the last reservation up to `end`. */
TN_INLINE tn_str tn_arena_keep(tn_arena *arena, char *end)
{
    tn_str text = {arena->at, (size_t)(end - arena->at)};
    arena->at = end;
    return text;
}

/* What an expression needs while it runs. Generated code calls it `ev`. */
typedef struct tn_eval {
    tn_arena arena; /* holds computed text for as long as its row lives */
    tn_str error;   /* why the latest operation failed */
} tn_eval;

/* Records a row error, and returns false for the caller to pass on. */
bool tn_eval_fail(tn_eval *ev, const char *format, ...) TN_PRINTF(2) TN_COLD;

#endif
