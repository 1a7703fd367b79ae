#include "cpu/factor/screen.h"

#include "core/threads.h"
#include "cpu/matrices.h"

/* Up to this many elements in all, or rows of a triangle, vectors do not repay their set-up. */
#define SCREEN_SCALAR_ELEMENTS 128
#define SCREEN_SCALAR_TRIANGLE 32
/* The rows that are transposed together, and the elements that are worth a thread. */
#define SCREEN_BAND 32
#define SCREEN_GRAIN 16384

typedef struct screen_job {
    int simd;
    rush_submatrix to, from;
    rush_matrix_part part;
    rush_shared_largest largest;
} screen_job;

/* It is screened whole, with its zeros, while it is in the cache. */
static void screen_band(screen_job *job, int64_t top, int64_t bottom) {
    const rush_submatrix to = job->to;
    const int64_t size = rush_element_size(to.dtype), rows = bottom - top;
    const bool lower = job->part == RUSH_PART_HERMITIAN_LOWER;
    const bool upper = job->part == RUSH_PART_HERMITIAN_UPPER;
    const int64_t left = upper ? top : 0, width = (lower ? bottom : to.columns) - left;
    rush_submatrix_copy(rush_part(to, top, left, rows, width),
                        rush_part(job->from, top, left, rows, width), 1);
    for (int64_t i = top; i < bottom; i++) {
        char *row = rush_submatrix_at(to, i, 0);
        const int64_t end = lower ? i + 1 : to.columns;
        if (upper)
            memset(row, 0, (size_t)(i * size));
        if (end < to.row_stride)
            memset(row + end * size, 0, (size_t)((to.row_stride - end) * size));
        if ((lower || upper) && rush_dtype_is_complex(to.dtype))
            rush_set_real(to.dtype, row + i * size, 1, 0);
    }
    rush_share_largest(&job->largest,
                       rush_cpu_largest_in_run(job->simd, to.dtype, rush_submatrix_at(to, top, 0),
                                               rows * to.row_stride));
}

static void screen_rows(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    screen_job *job = user;
    const int64_t band = job->from.column_stride == 1 ? SCREEN_BAND / 4 : SCREEN_BAND;
    for (int64_t top = begin; top < end; top += band)
        screen_band(job, top, rush_min64(top + band, end));
}

static __attribute__((noinline)) double screen_in_bands(const rush_context *ctx, void *to,
                                                        int64_t stride, const rush_submatrix *from,
                                                        rush_matrix_part part) {
    screen_job job = {
        ctx->simd, {to, from->rows, from->columns, stride, 1, from->dtype, false}, *from, part, 0};
    /* Threads are of no use to work that one core is about to do in its own cache. */
    if (from->rows * stride < 8 * SCREEN_GRAIN)
        screen_rows(&job, 0, from->rows, 0);
    else
        rush_parallel_for(ctx, from->rows, rush_round_up(SCREEN_GRAIN / stride + 1, SCREEN_BAND),
                          screen_rows, &job);
    return rush_largest_shared(&job.largest);
}

double rush_screened_copy(const rush_context *ctx, void *to, int64_t stride,
                          const rush_submatrix *from, rush_matrix_part part) {
    static double (*const by_elements[])(void *, int64_t, const rush_submatrix *,
                                         rush_matrix_part) =
        RUSH_LINALG_VARIANTS(rush_screen_elements);
    const bool small = part == RUSH_PART_ALL ? from->rows * from->columns <= SCREEN_SCALAR_ELEMENTS
                                             : from->rows <= SCREEN_SCALAR_TRIANGLE;
    return small ? by_elements[rush_linalg_index(from->dtype)](to, stride, from, part)
                 : screen_in_bands(ctx, to, stride, from, part);
}
