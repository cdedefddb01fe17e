#include <tenon/fn_random.h>

#include <unistd.h>

static uint64_t random_word(void)
{
    static _Thread_local uint64_t words[256 / sizeof(uint64_t)]; /* the most that getentropy() gives */
    static _Thread_local size_t left;
    if (left == 0) {
        if (getentropy(words, sizeof words) != 0)
            tn_fail_errno("cannot get random numbers");
        left = TN_COUNT(words);
    }
    return words[--left];
}

double tn_fn_random(void)
{
    return (double)(random_word() >> 11) * 0x1p-53;
}

tn_str tn_fn_uuid(tn_eval *ev)
{
    uint64_t words[2] = {random_word(), random_word()};
    unsigned char *bytes = (unsigned char *)words;
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const char *hex = tn_fn_hex(ev, (tn_str){(const char *)bytes, sizeof words}, false).ptr;
    return tn_arena_printf(&ev->arena, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
}
