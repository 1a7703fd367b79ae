/* The loops that the unblocked factorizations are made of. A line is a contiguous row or
 * column.
 */
#ifndef RUSH_CPU_FACTOR_PANEL_H
#define RUSH_CPU_FACTOR_PANEL_H

#include "cpu/factor/submatrix.h"
#include "cpu/simd/level.h"

/* `count` lines of `length` elements, which start `stride` elements apart. Each is padded: a whole
 * vector can be read and written from its last element on. */
typedef struct rush_panel {
    const void *first;
    int64_t stride, count, length;
} rush_panel;

typedef struct rush_panel_kernels {
    /* line = (line - the sum of weights[i * step] lines[i]) / *divisor. The weights are conjugated
     * if asked. The divisor may be NULL, for 1. It is truly divided by, whatever its size. */
    void (*subtract)(void *line, const rush_panel *lines, const void *weights, int64_t step,
                     bool conjugate, const void *divisor);
    /* products[i] = the sum of conj(lines[i]) * line. The padding must be zero. */
    void (*multiply)(void *products, const rush_panel *lines, const void *line);
    /* Applies I - *tau v vᴴ to the lines. The padding must be zero. */
    void (*reflect)(const rush_panel *lines, const void *v, const void *tau);
    /* line *= *factor. */
    void (*scale)(void *line, int64_t length, const void *factor);
    /* Divides `count` real numbers. */
    void (*divide)(void *line, int64_t count, double divisor);
} rush_panel_kernels;

extern const rush_panel_kernels *const rush_panel_kernel_sets[][RUSH_SIMD_LEVELS];

static inline const rush_panel_kernels *rush_panel_kernels_for(const rush_crew *crew,
                                                               rush_dtype dtype) {
    return rush_panel_kernel_sets[rush_linalg_index(dtype)][crew->ctx->simd];
}

/* The bytes from one padded line to the next. An odd number of cache lines spreads them over the
 * sets of the cache. */
static inline int64_t rush_padded_line_bytes(rush_dtype dtype, int64_t length) {
    return ((rush_divide_up(length * rush_element_size(dtype), 64) + 1) | 1) * 64;
}

/* The same in elements. */
static inline int64_t rush_padded_line_length(rush_dtype dtype, int64_t length) {
    return rush_padded_line_bytes(dtype, length) >>
           __builtin_ctz((unsigned)rush_element_size(dtype));
}

/* Where to begin work on a line from element `i` on. From the start of a vector, each load finds an
 * earlier store whole. */
static inline int64_t rush_vector_start(int64_t i, int64_t element_size) {
    return i & -(32 / element_size);
}

/* Copies the columns of `a` to padded lines in `scratch`, and gives the copy. */
rush_submatrix rush_pack_columns(rush_submatrix a, char *scratch);

#endif
