/* Keys that are numbers in a narrow range, as most identifiers are, can be found by their place with no hashing. */
#ifndef TENON_CORE_JOIN_DIRECT_H
#define TENON_CORE_JOIN_DIRECT_H

#include "core/join/lookup.h"

/* Has no `leads` unless the keys of the lanes' tables suit. Release those with tn_memory_release(). */
tn_direct tn_direct_build(const tn_record_index *lanes);

#endif
