/* Ranges of bytes, in a file or in memory. */
#ifndef RUSH_CORE_EXTENTS_H
#define RUSH_CORE_EXTENTS_H

#include "core/common.h"

typedef struct rush_byte_extent {
    uint64_t begin, end;
    const char *name;
} rush_byte_extent;

/* By beginning, then by end. */
void rush_sort_extents(rush_byte_extent *extents, int64_t count);

#endif
