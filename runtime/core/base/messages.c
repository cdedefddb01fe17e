/* Writes errors, warnings and the status line to stderr, in a form that is safe on a terminal. */
#include <tenon/base.h>

#include "core/base/messages.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <tenon/base/utf8.h>
#include <unistd.h>

const char *tn_message_prefix;

static pthread_mutex_t message_lock = PTHREAD_MUTEX_INITIALIZER;
static bool message_status_shown, message_status_ended;

/* The first warnings, one after another with their terminators. Readers take no lock, so `size` grows last. */
static struct {
    char texts[8 * TN_MESSAGE_BYTES];
    size_t size;
    uint64_t count;
} message_warnings;

static const char message_wipe[] = "\r\033[K";

static char *message_put_code(char *at, char letter, unsigned code, int digits)
{
    *at++ = '\\';
    *at++ = letter;
    while (digits--)
        *at++ = "0123456789ABCDEF"[code >> 4 * digits & 15];
    return at;
}

/* The code of a C1 control, or of one that reorders or breaks the rest of its line; else 0. */
static unsigned message_wide_control(const unsigned char *bytes, size_t length)
{
    if (length == 2)
        return bytes[0] == 0xc2 && bytes[1] < 0xa0 ? bytes[1] : 0;
    if (length != 3 || bytes[0] != 0xe2)
        return 0;
    unsigned code = 0x2000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ? code : 0;
}

char *tn_put_escaped(char *at, tn_str text)
{
    for (const char *from = text.ptr, *end = from + text.len; from < end;) {
        unsigned char byte = (unsigned char)*from;
        size_t length = byte < 0x80 ? 1 : tn_utf8_char_length(from, end);
        unsigned control = message_wide_control((const unsigned char *)from, length);
        if (byte == '\n' || byte == '\r' || byte == '\t') {
            at = message_put_code(at, (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't'), 0, 0);
        } else if (byte < ' ' || byte == 0x7f || !length) {
            at = message_put_code(at, 'x', byte, 2);
        } else if (control) {
            at = message_put_code(at, 'u', control, 4);
        } else {
            memcpy(at, from, length);
            at += length;
        }
        from += length ? length : 1;
    }
    return at;
}

const char *tn_message_clean(char shown[TN_SHOWN_BYTES], const char *text)
{
    char masked[TN_MESSAGE_BYTES];
    size_t length = 0;
    for (const char *end = text + strlen(text); text < end && length < sizeof masked - sizeof TN_MASK;) {
        size_t secret = tn_secret_length(text, end);
        if (secret) {
            length = (size_t)(stpcpy(masked + length, TN_MASK) - masked);
            text += secret;
        } else {
            masked[length++] = *text++;
        }
    }
    *tn_put_escaped(shown, (tn_str){masked, length}) = '\0';
    return shown;
}

bool tn_write_fully(int fd, const void *bytes, size_t size)
{
    for (const char *at = bytes; size;) {
        ssize_t written = write(fd, at, size);
        if (written >= 0) {
            at += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static void message_put(const char *text, bool is_status)
{
    pthread_mutex_lock(&message_lock);
    if (is_status && __atomic_load_n(&message_status_ended, __ATOMIC_RELAXED))
        text = "";
    if (message_status_shown)
        (void)tn_write_fully(STDERR_FILENO, message_wipe, strlen(message_wipe));
    (void)tn_write_fully(STDERR_FILENO, text, strlen(text));
    message_status_shown = is_status && *text;
    pthread_mutex_unlock(&message_lock);
}

void tn_message_write(const char *lines)
{
    message_put(lines, false);
}

void tn_message_status(const char *line)
{
    message_put(line, true);
}

void tn_message_status_end(void)
{
    __atomic_store_n(&message_status_ended, true, __ATOMIC_RELAXED);
    message_put("", true);
}

void tn_message_print(const char *severity, const char *text)
{
    char shown[TN_SHOWN_BYTES], line[TN_SHOWN_BYTES + 1];
    char whole[TN_MESSAGE_BYTES * 2];
    (void)snprintf(whole, sizeof whole, "%s%s%s: %s", tn_message_prefix ? tn_message_prefix : "",
                   tn_message_prefix ? ": " : "", severity, text);
    (void)snprintf(line, sizeof line, "%s\n", tn_message_clean(shown, whole));
    tn_message_write(line);
}

static void message_keep_warning(const char *text)
{
    size_t size = strlen(text) + 1;
    pthread_mutex_lock(&message_lock);
    __atomic_fetch_add(&message_warnings.count, 1, __ATOMIC_RELAXED);
    if (size <= sizeof message_warnings.texts - message_warnings.size) {
        memcpy(message_warnings.texts + message_warnings.size, text, size);
        __atomic_store_n(&message_warnings.size, message_warnings.size + size, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&message_lock);
}

uint64_t tn_warning_count(void)
{
    return __atomic_load_n(&message_warnings.count, __ATOMIC_RELAXED);
}

const char *tn_warning_next(const char *previous)
{
    const char *next = previous ? previous + strlen(previous) + 1 : message_warnings.texts;
    return next < message_warnings.texts + __atomic_load_n(&message_warnings.size, __ATOMIC_ACQUIRE) ? next : NULL;
}

void tn_warn(const char *format, ...)
{
    char text[TN_MESSAGE_BYTES * 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    message_keep_warning(text);
    tn_message_print("warning", text);
}
