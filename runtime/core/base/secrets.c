/* Keeps the list of secrets, and finds them in text that is about to be shown. */
#include <tenon/base.h>

#include "core/base/messages.h"

#include <ctype.h>

/* Servers and buffers cut long text before it gets here, so a prefix of this length counts as the secret.
 * It is longer than "postgresql://", which messages spell and secrets often start with. */
enum { SECRET_PREFIX_BYTES = 16 };

typedef struct secret_entry {
    struct secret_entry *next;
    char text[];
} secret_entry;

static secret_entry *secret_entries;

static bool secret_is_space(char byte)
{
    return isspace((unsigned char)byte);
}

void tn_hide_secret(const char *secret)
{
    while (secret_is_space(*secret))
        secret++;
    size_t length = strlen(secret);
    while (length && secret_is_space(secret[length - 1]))
        length--;
    if (!length)
        return;
    secret_entry *entry = tn_alloc(sizeof *entry + length + 1);
    memcpy(entry->text, secret, length);
    entry->next = __atomic_load_n(&secret_entries, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&secret_entries, &entry->next, entry, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

/* Allows for the ways in which files and servers respell text: other spacing, backslashes and doubled quotes. */
static size_t secret_match(const char *secret, const char *text, const char *end)
{
    if (*text != *secret)
        return 0;
    const char *wanted = secret + 1, *at = text + 1, *matched = at;
    while (*wanted && at < end) {
        if (*at == *wanted) {
            wanted++;
            matched = ++at;
        } else if (secret_is_space(*wanted) && (secret_is_space(*at) || secret_is_space(at[-1]))) {
            wanted++;
        } else if (*at == '\\' || ((*at == '"' || *at == '\'') && *at == at[-1]) ||
                   (secret_is_space(*at) && secret_is_space(wanted[-1]))) {
            at++;
        } else {
            break;
        }
    }
    return !*wanted || wanted - secret >= SECRET_PREFIX_BYTES ? (size_t)(matched - text) : 0;
}

bool tn_has_secrets(void)
{
    return __atomic_load_n(&secret_entries, __ATOMIC_RELAXED);
}

size_t tn_secret_length(const char *text, const char *end)
{
    size_t longest = 0;
    for (const secret_entry *each = __atomic_load_n(&secret_entries, __ATOMIC_ACQUIRE); each; each = each->next) {
        size_t length = secret_match(each->text, text, end);
        longest = TN_MAX(longest, length);
    }
    return longest;
}
