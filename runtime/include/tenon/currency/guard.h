/* Under accounting = true a number loses whatever currency sign it has, so $5 and £5 would be the same amount.
 * This keeps each column to the first sign that its rows have. A row with another gets a fault. */
#ifndef TENON_CURRENCY_GUARD_H
#define TENON_CURRENCY_GUARD_H

#include <tenon/pipeline/pipeline.h>
#include <tenon/source/source.h>

/* Gives the rows of `inner`, and closes it in the end. `stage` is an ordered stage for its use alone. With
 * `is_main`, a shard stops at any sign, since it cannot know which is the first. */
tn_source *tn_currency_guard(tn_source *inner, const tn_source_options *options, unsigned stage, bool is_main);

#endif
