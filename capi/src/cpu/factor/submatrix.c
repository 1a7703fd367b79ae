#include "cpu/factor/submatrix.h"

#include <stdatomic.h>

#include "core/call.h"
#include "core/threads.h"
#include "cpu/gemm.h"
#include "cpu/gemm/move.h"
#include "cpu/simd/vector.h"

#define RUSH_TEMPLATE "cpu/factor/submatrix.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

void rush_submatrix_copy(rush_submatrix to, rush_submatrix from, double scale) {
    static void (*const copiers[])(const rush_submatrix *, const rush_submatrix *, double) =
        RUSH_LINALG_VARIANTS(copy_submatrix);
    if (to.columns == 1 ||
        (to.rows > 1 && rush_abs64(to.row_stride) < rush_abs64(to.column_stride))) {
        to = rush_transpose_of(to);
        from = rush_transpose_of(from);
    }
    if (to.row_stride == to.columns * to.column_stride &&
        from.row_stride == to.columns * from.column_stride) {
        to.columns *= to.rows;
        to.rows = 1;
    }
    const int64_t size = rush_element_size(to.dtype), row_bytes = to.columns * size;
    const bool changes = scale != 1 || (from.conjugate && rush_dtype_is_complex(to.dtype));
    if (changes || to.column_stride != 1)
        copiers[rush_linalg_index(to.dtype)](&to, &from, scale);
    else if (from.column_stride != 1 || row_bytes < 32)
        rush_gemm_gather(to.data, to.row_stride * size,
                         (rush_operand){from.data, from.row_stride, from.column_stride, false},
                         to.rows, to.columns, size);
    else if (to.data != from.data)
        for (int64_t row = 0; row < to.rows; row++)
            memcpy(rush_submatrix_at(to, row, 0), rush_submatrix_at(from, row, 0),
                   (size_t)row_bytes);
}

void rush_submatrix_zero(rush_submatrix a) {
    if (a.row_stride == a.columns)
        a = rush_submatrix_of(a.dtype, a.data, 1, a.rows * a.columns);
    const size_t row_bytes = (size_t)(a.columns * rush_element_size(a.dtype));
    for (int64_t row = 0; row < a.rows && row_bytes > 0; row++)
        memset(rush_submatrix_at(a, row, 0), 0, row_bytes);
}

void rush_submatrix_identity(rush_submatrix a) {
    rush_submatrix_zero(a);
    for (int64_t i = 0; i < rush_min64(a.rows, a.columns); i++)
        rush_submatrix_set(a, i, i, (rush_c128){1, 0});
}

/* Always inlined, so that `size` is a constant. */
static inline __attribute__((always_inline)) void exchange_bytes(char *x, char *y, size_t size) {
    char held[32];
    memcpy(held, x, size);
    memcpy(x, y, size);
    memcpy(y, held, size);
}

void rush_exchange_rows(rush_submatrix a, int64_t first, int64_t second) {
    if (first == second)
        return;
    char *x = rush_submatrix_at(a, first, 0), *y = rush_submatrix_at(a, second, 0);
    const int64_t bytes = a.columns * rush_element_size(a.dtype);
    int64_t done = 0;
    for (; done + 32 <= bytes; done += 32)
        exchange_bytes(x + done, y + done, 32);
    for (; done < bytes; done += sizeof(float))
        exchange_bytes(x + done, y + done, sizeof(float));
}

void rush_crew_multiply(rush_crew *crew, double alpha, rush_submatrix a, rush_submatrix b,
                        double beta, rush_submatrix c) {
    if (crew->status != RUSH_OK || c.rows == 0 || c.columns == 0)
        return;
    const rush_product product = {.dtype = c.dtype,
                                  .m = c.rows,
                                  .n = c.columns,
                                  .k = a.columns,
                                  .alpha = {alpha, 0},
                                  .beta = {beta, 0},
                                  .a = {a.data, a.row_stride, a.column_stride, a.conjugate},
                                  .b = {b.data, b.row_stride, b.column_stride, b.conjugate},
                                  .c = {c.data, c.row_stride, c.column_stride}};
    if (crew->gemm_workspace)
        rush_cpu_gemm_serial(crew->ctx, &product, crew->gemm_workspace);
    else
        crew->status = rush_cpu_gemm(crew->ctx, &product);
}

typedef struct crew_job {
    rush_context *ctx;
    rush_crew_fn work;
    void *user;
    char *memory;
    int64_t gemm_bytes, worker_bytes;
    /* For rush_crew_share. */
    int64_t tasks;
    _Atomic int64_t taken, taken_from_end[2];
} crew_job;

static void run_crew_range(void *user, int64_t begin, int64_t end, int worker) {
    const crew_job *job = user;
    char *memory = job->memory + worker * job->worker_bytes;
    rush_crew crew = {job->ctx, memory, memory + job->gemm_bytes, RUSH_OK};
    for (int64_t index = begin; index < end; index++)
        job->work(job->user, index, &crew);
}

/* Tasks differ in length, so each is taken singly. Threads work inwards from both ends, and so in
 * step after step mostly meet the part of the matrix that is in their own cache. */
static void run_crew_tasks(void *user, int64_t begin, int64_t end, int worker) {
    crew_job *job = user;
    (void)begin;
    (void)end;
    while (atomic_fetch_add(&job->taken, 1) < job->tasks) {
        const int64_t place = atomic_fetch_add(&job->taken_from_end[worker % 2], 1);
        const int64_t task = worker % 2 ? job->tasks - 1 - place : place;
        run_crew_range(job, task, task + 1, worker);
    }
}

static rush_status equip_workers(crew_job *job, const rush_crew_plan *plan, int64_t workers) {
    job->gemm_bytes =
        rush_cpu_gemm_workspace(plan->dtype, plan->extent, plan->extent, plan->extent);
    job->worker_bytes = rush_max64(job->gemm_bytes + rush_round_up(plan->scratch_bytes, 64), 64);
    return rush_scratch(job->ctx, workers, job->worker_bytes, &job->memory);
}

void rush_crew_share(rush_crew *crew, const rush_crew_plan *plan, rush_crew_fn work, void *user) {
    if (crew->gemm_workspace) {
        for (int64_t task = 0; task < plan->count; task++)
            work(user, task, crew);
        return;
    }
    const rush_mark mark = rush_mark_now(crew->ctx);
    const int64_t workers = rush_min64(crew->ctx->threads, plan->count);
    crew_job job = {.ctx = crew->ctx, .work = work, .user = user, .tasks = plan->count};
    if (crew->status == RUSH_OK)
        crew->status = equip_workers(&job, plan, workers);
    if (crew->status == RUSH_OK)
        rush_parallel_for(crew->ctx, workers, 1, run_crew_tasks, &job);
    rush_release_since(crew->ctx, mark, 0, NULL);
}

int64_t rush_crew_slice_width(const rush_crew *crew, int64_t columns) {
    /* Whole tiles of a product, and enough slices for a fast thread to help a slow one. */
    const int64_t slices = crew->gemm_workspace ? 1 : 2 * (int64_t)crew->ctx->threads;
    return rush_round_up(rush_max64(rush_divide_up(columns, slices), 1), 48);
}

/* A lone item without products. */
static __attribute__((noinline)) void run_on_the_stack(rush_context *ctx, rush_crew_fn work,
                                                       void *user) {
    _Alignas(RUSH_ALIGNMENT) char scratch[RUSH_STACK_SCRATCH_BYTES];
    work(user, 0, &(rush_crew){ctx, NULL, scratch, RUSH_OK});
}

rush_status rush_crew_run(rush_context *ctx, const rush_crew_plan *plan, rush_crew_fn work,
                          void *user) {
    if (plan->count == 1 && plan->extent == 0 && plan->scratch_bytes <= RUSH_STACK_SCRATCH_BYTES) {
        run_on_the_stack(ctx, work, user);
        return RUSH_OK;
    }
    /* Below this many multiplications, an item's products are too small to share. */
    const double shared_cost = 4e6, grain_cost = 5e4;
    const bool side_by_side = (plan->count > 1 && plan->count >= ctx->threads) ||
                              plan->cost < shared_cost || plan->workers_only;
    const rush_mark mark = rush_mark_now(ctx);

    if (side_by_side && !plan->caller_only) {
        const int64_t grain =
            plan->cost < grain_cost ? (int64_t)(grain_cost / (plan->cost + 1)) : 1;
        const int workers = plan->count / 2 >= grain ? ctx->threads : 1;
        crew_job job = {.ctx = ctx, .work = work, .user = user};
        RUSH_TRY(equip_workers(&job, plan, workers));
        rush_parallel_for(ctx, plan->count, grain, run_crew_range, &job);
    } else {
        rush_crew crew = {.ctx = ctx};
        RUSH_TRY(rush_scratch(ctx, 1, plan->scratch_bytes, &crew.scratch));
        for (int64_t index = 0; index < plan->count; index++) {
            work(user, index, &crew);
            RUSH_TRY(crew.status);
        }
    }
    rush_release_since(ctx, mark, 0, NULL);
    return RUSH_OK;
}
