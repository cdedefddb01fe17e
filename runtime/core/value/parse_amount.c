/* Takes the signs off a number in the accounting style: (30.00), 45.10-, -$5, $ (5), 5,00 EUR. */
#include <tenon/value/value.h>

#include <tenon/base/unicode.h>
#include <tenon/base/utf8.h>

#include "core/value/parse.h"

/* The dollar, pound and yen signs, the baht, and Unicode's block of currency symbols. The cent sign is left out,
 * since dropping it would multiply the amount. */
static bool amount_is_symbol(uint32_t code)
{
    return code == '$' || code == 0xa3 || code == 0xa5 || code == 0xe3f || (code >= 0x20a0 && code <= 0x20cf) ||
           code == 0xff04 || code == 0xffe1 || code == 0xffe5 || code == 0xffe6;
}

/* The size of the longest currency sign that the text starts with, or 0. */
static size_t amount_currency_size(const tn_number_style *style, tn_cursor text)
{
    if (!style->currencies) {
        const size_t size = tn_utf8_char_length(text.at, text.end);
        return size && amount_is_symbol(tn_unicode_read(text.at, size)) ? size : 0;
    }
    size_t longest = 0;
    for (const char *const *sign = style->currencies; *sign; sign++) {
        tn_cursor rest = text;
        if (tn_cursor_take_text(&rest, *sign))
            longest = TN_MAX(longest, (size_t)(rest.at - text.at));
    }
    return longest;
}

typedef struct amount_marks {
    unsigned signs, currencies;
    unsigned opened, closed; /* parentheses */
} amount_marks;

/* Takes what may stand on one side of the magnitude. */
static void amount_take_marks(const tn_number_style *style, tn_cursor *text, bool is_before, tn_amount *amount,
                              amount_marks *marks)
{
    while (text->at < text->end) {
        const size_t size = amount_currency_size(style, *text);
        if (size) {
            amount->currency = (tn_str){text->at, size};
            text->at += size;
            marks->currencies++;
        } else if (tn_cursor_take(text, is_before ? '(' : ')')) {
            ++*(is_before ? &marks->opened : &marks->closed);
        } else if (tn_cursor_take(text, '-') || tn_cursor_take_text(text, "\xe2\x88\x92")) {
            amount->negative = true;
            marks->signs++;
        } else if (tn_cursor_take(text, '+')) {
            marks->signs++;
        } else if (!tn_cursor_take_space(text)) {
            return;
        }
    }
}

static bool amount_is_decimal_mark(const tn_number_style *style, tn_cursor text)
{
    return tn_cursor_take_text(&text, style->decimal) && text.at == text.end;
}

bool tn_split_amount(const tn_number_style *style, tn_str text, tn_amount *amount)
{
    tn_cursor before = {text.ptr, text.ptr + text.len};
    amount_marks marks = {0};
    *amount = (tn_amount){.currency = TN_STR_INIT("")};
    amount_take_marks(style, &before, true, amount, &marks);

    /* Rs.50 is fifty, and not a half. */
    const bool follows_letter = before.at > text.ptr && (unsigned)((before.at[-1] | ' ') - 'a') < 26;
    if (follows_letter && !tn_cursor_at_digit(&before))
        return false;

    tn_cursor after = {before.end, before.end};
    while (after.at > before.at && (unsigned)(after.at[-1] - '0') >= 10)
        after.at--;
    if (amount_is_decimal_mark(style, after)) /* With more after it, as in 5.- for five, it is refused. */
        after.at = after.end;
    amount->magnitude = (tn_str){before.at, (size_t)(after.at - before.at)};
    amount_take_marks(style, &after, false, amount, &marks);
    amount->negative |= marks.opened > 0;
    return after.at == after.end && marks.opened == marks.closed && marks.signs + marks.opened <= 1 &&
           marks.currencies <= 1;
}

tn_str tn_currency_of(const tn_number_style *style, tn_str text)
{
    tn_amount amount;
    return tn_split_amount(style, text, &amount) ? amount.currency : TN_STR("");
}
