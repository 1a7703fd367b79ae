/* Heapsort, since qsort() may call malloc and may take quadratic time. */
#include "core/extents.h"

static bool extent_precedes(const rush_byte_extent *a, const rush_byte_extent *b) {
    return a->begin != b->begin ? a->begin < b->begin : a->end < b->end;
}

/* Puts `moved` into the heap, in which the place `at` is free. */
static void sift_extent(rush_byte_extent *heap, int64_t count, int64_t at, rush_byte_extent moved) {
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && extent_precedes(&heap[child], &heap[child + 1]);
        if (!extent_precedes(&moved, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

void rush_sort_extents(rush_byte_extent *extents, int64_t count) {
    for (int64_t at = count / 2 - 1; at >= 0; at--)
        sift_extent(extents, count, at, extents[at]);
    while (--count > 0) {
        const rush_byte_extent last = extents[count];
        extents[count] = extents[0];
        sift_extent(extents, count, 0, last);
    }
}
