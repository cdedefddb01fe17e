/* Describes the members of a struct of options that --set can overwrite. Each such struct has a table of them beside
 * it, which ends with a NULL name. */
#ifndef TENON_BASE_SETTING_H
#define TENON_BASE_SETTING_H

#include <tenon/base.h>

typedef enum tn_setting_kind { TN_SETTING_TEXT, TN_SETTING_COUNT, TN_SETTING_BOOL } tn_setting_kind;

typedef struct tn_setting {
    const char *name;
    tn_setting_kind kind;
    size_t offset;
} tn_setting;

/* The row for a member, whose name is the setting's. */
// clang-format off
#define TN_SETTING(type, member) {#member, TN_SETTING_KIND(((type *)0)->member), offsetof(type, member)}
#define TN_SETTING_KIND(x) _Generic(x, const char *: TN_SETTING_TEXT, uint64_t: TN_SETTING_COUNT, bool: TN_SETTING_BOOL)
// clang-format on

#endif
