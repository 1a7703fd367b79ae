/* Small matrices side by side, one in each SIMD lane, so that a scalar algorithm runs on LANES of
 * them at once. A template that includes this header can use:
 *
 *     PACK    LANES numbers of type SCALAR: a struct of the VEC `re` and, if complex, the VEC `im`
 *
 * and the functions below, which lanes.inc describes. A matrix is an array of PACK. Scratch memory
 * is aligned for it. */
#ifndef RUSH_CPU_LANES_H
#define RUSH_CPU_LANES_H

#include "core/matrices.h"
#include "cpu/simd/vector.h"

#define PACK NAME(rush_pack)
#define pack_make NAME(rush_pack_make)
#define pack_real NAME(rush_pack_real)
#define pack_splat NAME(rush_pack_splat)
#define pack_im NAME(rush_pack_im)
#define pack_conj NAME(rush_pack_conj)
#define pack_negate NAME(rush_pack_negate)
#define pack_add NAME(rush_pack_add)
#define pack_scale NAME(rush_pack_scale)
#define pack_mul NAME(rush_pack_mul)
#define pack_fma NAME(rush_pack_fma)
#define pack_add_abs2 NAME(rush_pack_add_abs2)
#define pack_select NAME(rush_pack_select)
#define PACK_SURVEY NAME(rush_pack_survey)
#define pack_survey_start NAME(rush_pack_survey_start)
#define pack_survey_add NAME(rush_pack_survey_add)
#define pack_survey_end NAME(rush_pack_survey_end)
#define pack_scan NAME(rush_pack_scan)

#define RUSH_TEMPLATE "cpu/lanes.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

/* The value of LANES for a type at the context's SIMD level. */
int rush_lane_count(const rush_context *ctx, rush_dtype dtype);

/* The distance between the work spaces of workers that each need `bytes`. A core fetches ahead of
 * what it walks through, and without a gap would keep taking lines from the next worker's. */
static inline int64_t rush_lane_worker_bytes(int64_t bytes, int workers) {
    return rush_round_up(bytes, RUSH_ALIGNMENT) + (workers > 1 ? 4096 : 0);
}

/* Items of a batch, to move in and out of lanes. Element (i, j) of an item is the PACK at
 * i * pack_row_step + j * pack_column_step. */
typedef struct rush_lane_map {
    const rush_tensor *t;
    int32_t batch_rank;
    int lanes;
    int64_t count, rows, columns, row_stride, column_stride;
    int64_t pack_row_step, pack_column_step;
    /* From one group of LANES items to the next, for a caller that moves several at once. */
    int64_t pack_group_step;
    /* Whether the items lie `item_stride` elements apart. */
    bool regular;
    int64_t item_stride;
} rush_lane_map;

/* `t`, of a linear-algebra type and any strides, holds matrices or, with `item_rank` 1, vectors,
 * which count as one column. */
rush_lane_map rush_lane_map_of(const rush_context *ctx, const rush_tensor *t, int32_t item_rank,
                               int64_t pack_row_step, int64_t pack_column_step);

/* Loads `groups` groups of items from `first` on. In the last, lanes past the end of the batch
 * repeat its last item. */
void rush_lanes_load(const rush_lane_map *map, int64_t first, int64_t groups, void *packs);

/* Stores them, except the lanes past the end of the batch. */
void rush_lanes_store(const rush_lane_map *map, int64_t first, int64_t groups, const void *packs);

/* Starts to bring them into the cache, if they lie without gaps. */
void rush_lanes_prefetch(const rush_lane_map *map, int64_t first, int64_t groups);

#endif
