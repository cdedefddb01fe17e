/* What rows too wide for straight code call in its place. */
#include <tenon/base/cells.h>

#include <tenon/base/record.h>

void tn_copy_members(void *to, const void *from, const tn_member_copy *members, size_t count)
{
    for (const tn_member_copy *member = members; member < members + count; member++) {
        char *target = (char *)to + member->to;
        const char *source = (const char *)from + member->from;
        if (member->size == sizeof(tn_str))
            memcpy(target, source, sizeof(tn_str));
        else if (member->size == sizeof(bool))
            *target = *source;
        else
            memcpy(target, source, member->size);
    }
}

size_t tn_wide_packed_size(size_t len)
{
    return tn_packed_size(len);
}

char *tn_wide_pack_text(char *at, tn_str text, bool is_null)
{
    return tn_pack_text(at, text, is_null);
}

const char *tn_wide_unpack_text(const char *at, tn_str *text, bool *is_null)
{
    if (is_null)
        *is_null = tn_packed_is_null(at);
    return tn_unpack_text(at, text);
}
