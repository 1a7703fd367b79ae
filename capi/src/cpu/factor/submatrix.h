/* What blocked factorizations are written in: parts of host matrices, and products of them. */
#ifndef RUSH_CPU_FACTOR_SUBMATRIX_H
#define RUSH_CPU_FACTOR_SUBMATRIX_H

#include "core/matrices.h"

/* In f32, f64, c64 or c128. Strides count elements. `conjugate` applies only to reading. */
typedef struct rush_submatrix {
    char *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    rush_dtype dtype;
    bool conjugate;
} rush_submatrix;

/* A dense, row-major matrix. */
static inline rush_submatrix rush_submatrix_of(rush_dtype dtype, const void *data, int64_t rows,
                                               int64_t columns) {
    return (rush_submatrix){(char *)data, rows, columns, columns, 1, dtype, false};
}

/* Matrix number `index` of a batch. */
static inline rush_submatrix rush_submatrix_in(const rush_tensor *t, int64_t index) {
    return (rush_submatrix){index == 0 ? t->data : rush_matrix_at(t, index),
                            rush_rows(t),
                            rush_columns(t),
                            rush_row_stride(t),
                            rush_column_stride(t),
                            t->dtype,
                            false};
}

static inline void *rush_submatrix_at(rush_submatrix a, int64_t row, int64_t column) {
    return a.data + (row * a.row_stride + column * a.column_stride) * rush_element_size(a.dtype);
}

/* The `rows` by `columns` part that starts at (row, column). */
static inline rush_submatrix rush_part(rush_submatrix a, int64_t row, int64_t column, int64_t rows,
                                       int64_t columns) {
    if (rows > 0 && columns > 0)
        a.data = rush_submatrix_at(a, row, column);
    a.rows = rows;
    a.columns = columns;
    return a;
}

/* The part from (row, column) to the last element. */
static inline rush_submatrix rush_part_from(rush_submatrix a, int64_t row, int64_t column) {
    return rush_part(a, row, column, a.rows - row, a.columns - column);
}

static inline rush_submatrix rush_rows_of(rush_submatrix a, int64_t first, int64_t count) {
    return rush_part(a, first, 0, count, a.columns);
}

static inline rush_submatrix rush_columns_of(rush_submatrix a, int64_t first, int64_t count) {
    return rush_part(a, 0, first, a.rows, count);
}

static inline rush_submatrix rush_rows_reversed(rush_submatrix a) {
    a.data = rush_submatrix_at(a, a.rows - 1, 0);
    a.row_stride = -a.row_stride;
    return a;
}

static inline rush_submatrix rush_transpose_of(rush_submatrix a) {
    return (rush_submatrix){a.data,       a.columns, a.rows,     a.column_stride,
                            a.row_stride, a.dtype,   a.conjugate};
}

static inline rush_submatrix rush_adjoint_of(rush_submatrix a) {
    a.conjugate = !a.conjugate;
    return rush_transpose_of(a);
}

/* to = scale * from, where the two are separate or the very same. */
void rush_submatrix_copy(rush_submatrix to, rush_submatrix from, double scale);

/* These write a matrix whose column stride is 1. */
void rush_submatrix_zero(rush_submatrix a);
void rush_submatrix_identity(rush_submatrix a);

/* Number `index` of an array of f32 or f64, whichever the parts of `dtype` are. */
static inline double rush_get_real(rush_dtype dtype, const void *array, int64_t index) {
    return rush_dtype_real(dtype) == RUSH_F32 ? ((const float *)array)[index]
                                              : ((const double *)array)[index];
}

static inline void rush_set_real(rush_dtype dtype, void *array, int64_t index, double value) {
    if (rush_dtype_real(dtype) == RUSH_F32)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

static inline rush_c128 rush_submatrix_get(rush_submatrix a, int64_t row, int64_t column) {
    const void *element = rush_submatrix_at(a, row, column);
    return (rush_c128){rush_get_real(a.dtype, element, 0),
                       rush_dtype_is_complex(a.dtype) ? rush_get_real(a.dtype, element, 1) : 0};
}

static inline void rush_submatrix_set(rush_submatrix a, int64_t row, int64_t column,
                                      rush_c128 value) {
    void *element = rush_submatrix_at(a, row, column);
    rush_set_real(a.dtype, element, 0, value.re);
    if (rush_dtype_is_complex(a.dtype))
        rush_set_real(a.dtype, element, 1, value.im);
}

/* The column stride must be 1. */
void rush_exchange_rows(rush_submatrix a, int64_t first, int64_t second);

/* Who does the work on one matrix: a single worker of the pool, or the caller with every thread. */
typedef struct rush_crew {
    rush_context *ctx;
    /* A worker's space for products; NULL for the caller. */
    void *gemm_workspace;
    /* The scratch space that was asked for, aligned to 64 bytes. */
    char *scratch;
    /* The first failure of a product. Later products are skipped, so code that goes on must be safe
     * on any numbers. */
    rush_status status;
} rush_crew;

/* c = alpha a b + beta c. */
void rush_crew_multiply(rush_crew *crew, double alpha, rush_submatrix a, rush_submatrix b,
                        double beta, rush_submatrix c);

/* Work space of up to this size is on the stack, where the time to allocate it would show. */
#define RUSH_STACK_SCRATCH_BYTES 8192

/* A number of independent matrices to work on. */
typedef struct rush_crew_plan {
    int64_t count;
    rush_dtype dtype;
    /* The largest dimension of any product, or 0 if there are none; and about how many
     * multiplications an item takes. */
    int64_t extent;
    double cost;
    int64_t scratch_bytes;
    /* Keeps every item on the calling thread, as OpenBLAS and rush_crew_share need. */
    bool caller_only;
    /* Otherwise, keeps threads from sharing the products of an item, however large. */
    bool workers_only;
} rush_crew_plan;

/* Whether there are enough matrices for every thread to have its own. */
static inline bool rush_occupies_threads(const rush_context *ctx, int64_t count) {
    return ctx->threads > 1 && count >= ctx->threads;
}

typedef void (*rush_crew_fn)(void *user, int64_t index, rush_crew *crew);

/* Calls `work` for each item: side by side if there are enough to occupy the threads, and otherwise
 * in turn, with the threads sharing each product. */
rush_status rush_crew_run(rush_context *ctx, const rush_crew_plan *plan, rush_crew_fn work,
                          void *user);

/* One step of the work on a matrix, as `plan->count` independent tasks, of which the first begins
 * at once. Each gets a worker's crew: on any thread if `crew` is the caller, and otherwise `crew`
 * itself. */
void rush_crew_share(rush_crew *crew, const rush_crew_plan *plan, rush_crew_fn work, void *user);

/* The width of the slices into which to cut `columns` for such tasks. */
int64_t rush_crew_slice_width(const rush_crew *crew, int64_t columns);

/* Takes a dense matrix from the front of some scratch space, keeping the rest aligned. */
static inline int64_t rush_carved_bytes(rush_dtype dtype, int64_t rows, int64_t columns) {
    return rush_round_up(rows * columns * rush_element_size(dtype), 64);
}

static inline rush_submatrix rush_carve(char **scratch, rush_dtype dtype, int64_t rows,
                                        int64_t columns) {
    const rush_submatrix carved = rush_submatrix_of(dtype, *scratch, rows, columns);
    *scratch += rush_carved_bytes(dtype, rows, columns);
    return carved;
}

#endif
