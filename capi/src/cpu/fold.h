/* The SIMD loops under reductions and scans. They work in f64 or i64, whatever the tensor's type.
 *
 * Arrays of words need RUSH_FOLD_PADDING more at their end, which the loops may read and spoil. */
#ifndef RUSH_CPU_FOLD_H
#define RUSH_CPU_FOLD_H

#include "core/context.h"

#define RUSH_FOLD_PADDING 8

typedef union rush_word {
    double real;
    int64_t integer;
} rush_word;

/* The last two are for f64 only: the sums of x - center and of its square. */
typedef enum rush_fold {
    RUSH_FOLD_SUM,
    RUSH_FOLD_PROD,
    RUSH_FOLD_MIN,
    RUSH_FOLD_MAX,
    RUSH_FOLD_DEVIATIONS,
    RUSH_FOLD_SQUARES
} rush_fold;

/* What is done to each element x before a fold. i64 has only the first two. */
typedef enum rush_map {
    RUSH_MAP_NONE,
    /* The position of x if it equals the center or is NaN, and otherwise more than any position. */
    RUSH_MAP_POSITION,
    /* 1 or 0. */
    RUSH_MAP_NONZERO,
    RUSH_MAP_MAGNITUDE,
    /* |x| / center. */
    RUSH_MAP_RATIO,
    /* exp(x - center). */
    RUSH_MAP_EXP
} rush_map;

/* A matrix with dense rows, which needs no padding. */
typedef struct rush_slab {
    const void *data;
    /* Whether it holds f32, for the f64 loops to widen as they load. */
    bool single;
    int64_t rows, columns, pitch;
    /* Whether each row gives a result, or each column. */
    bool by_rows;
    /* For a fold by rows, if not 0: a row is four runs of whole vectors that lie this far apart. */
    int64_t spread;
    /* One for each result, or NULL for zeros. */
    const rush_word *centers;
    /* The position of the first element, and its step from one element of a result to the next. */
    int64_t position, position_step;
} rush_slab;

typedef struct rush_fold_loops {
    /* Rounding error grows with the rows of a column, and with every 16 steps along a row. */
    void (*fold)(rush_fold fold, const rush_slab *slab, rush_word *results);
    /* Writes a dense matrix. A magnitude or a ratio is raised to `power`, unless that is 0. */
    void (*map)(rush_map map, double power, const rush_slab *slab, rush_word *mapped);
    /* Joins more results of a fold to its totals. A sum adds its rounding errors to `errors`,
     * unless that is NULL. */
    void (*combine)(rush_fold fold, const rush_word *results, int64_t count, rush_word *totals,
                    rush_word *errors);
    /* Writes the running sums of each column, in the slab's own type and pitch. They start from
     * `totals` and `errors`, which are spoilt. */
    void (*scan)(const rush_slab *slab, rush_word *totals, rush_word *errors, void *sums);
} rush_fold_loops;

/* `dtype` is RUSH_F64 or RUSH_I64. */
const rush_fold_loops *rush_fold_loops_for(const rush_context *ctx, rush_dtype dtype);

#endif
