#include "cpu/indexing.h"

#include <stdatomic.h>

#include "core/threads.h"
#include "cpu/copy.h"

/* The elements that are worth a thread. */
#define INDEXING_GRAIN (16 << 10)
/* Threads that share the rows of a table take at least this many elements of each. */
#define INDEXING_STRIP 64

typedef struct indexing_job {
    const rush_indexing *indexing;
    /* An index that is out of range, if `faulted`. Written by the thread that sets that. */
    atomic_bool faulted;
    int64_t bad_index;
    /* The dimension of the walk that a scatter's threads divide. */
    int divided;
} indexing_job;

/* What a row's loop needs, copied so that its stores cannot be thought to change it. */
typedef struct indexing_row {
    char *listed, *table;
    const char *indices;
    int64_t listed_step, index_step, table_step;
    int64_t size, stride, wrap;
    bool wide_indices;
} indexing_row;

static inline indexing_row open_indexing_row(const indexing_job *job, char *const *data,
                                             const int64_t *strides) {
    return (indexing_row){.listed = data[RUSH_INDEXING_LISTED],
                          .table = data[RUSH_INDEXING_TABLE],
                          .indices = data[RUSH_INDEXING_INDICES],
                          .listed_step = strides[RUSH_INDEXING_LISTED],
                          .index_step = strides[RUSH_INDEXING_INDICES],
                          .table_step = strides[RUSH_INDEXING_TABLE],
                          .size = job->indexing->size,
                          .stride = job->indexing->stride,
                          .wrap = job->indexing->wrap,
                          .wide_indices = job->indexing->index_dtype == RUSH_I64};
}

static __attribute__((cold, noinline)) void note_bad_index(indexing_job *job, int64_t index) {
    if (!atomic_exchange(&job->faulted, true))
        job->bad_index = index;
}

/* The table's element for step `i` of the row; NULL after a fault. */
static inline char *indexed_element(indexing_job *job, const indexing_row *row, int64_t i) {
    const char *at = row->indices + i * row->index_step;
    const int64_t index = row->wide_indices ? *(const int64_t *)at : *(const int32_t *)at;
    const int64_t position = index < 0 ? index + row->wrap : index;
    if (RUSH_LIKELY((uint64_t)position < (uint64_t)row->size))
        return row->table + i * row->table_step + position * row->stride;
    note_bad_index(job, index);
    return NULL;
}

static rush_status report_index_fault(rush_context *ctx, indexing_job *job) {
    if (!atomic_load(&job->faulted))
        return RUSH_OK;
    return rush_fail(ctx, RUSH_ERR_INDEX, "index %lld is out of range for an axis of size %lld",
                     (long long)job->bad_index, (long long)job->indexing->size);
}

/* Always inlined, so that `size` is a constant and each memcpy is one move. */
static inline __attribute__((always_inline)) void gather_sized(indexing_job *job, indexing_row row,
                                                               int64_t length, size_t size) {
    for (int64_t i = 0; i < length; i++) {
        const char *from = indexed_element(job, &row, i);
        if (from)
            memcpy(row.listed + i * row.listed_step, from, size);
    }
}

static void gather_row(void *user, char *const *data, const int64_t *strides, int64_t length) {
    indexing_job *job = user;
    const indexing_row row = open_indexing_row(job, data, strides);
    const int64_t size = rush_element_size(job->indexing->dtype);
    if (row.index_step == 0) {
        const char *from = indexed_element(job, &row, 0);
        if (from)
            rush_cpu_copy_row(row.listed, row.listed_step, from, row.table_step, length, size);
    } else if (size == 4) {
        gather_sized(job, row, length, 4);
    } else if (size == 8) {
        gather_sized(job, row, length, 8);
    } else if (size == 16) {
        gather_sized(job, row, length, 16);
    } else if (size == 2) {
        gather_sized(job, row, length, 2);
    } else {
        gather_sized(job, row, length, 1);
    }
}

rush_status rush_cpu_gather(rush_context *ctx, const rush_indexing *indexing) {
    indexing_job job = {.indexing = indexing};
    rush_iterator_run(ctx, &indexing->walk, INDEXING_GRAIN, gather_row, &job);
    return report_index_fault(ctx, &job);
}

/* Adds `bytes` of dense numbers of a real type. Integers wrap. The baseline's vectors are wide
 * enough, as scattered rows wait for memory. */
#define INDEXING_ADDER(name, type)                                                                 \
    static inline void name(char *to, const char *from, int64_t bytes) {                           \
        typedef type lanes __attribute__((vector_size(16), aligned(1), may_alias));                \
        int64_t at = 0;                                                                            \
        for (; at + 16 <= bytes; at += 16)                                                         \
            *(lanes *)(to + at) += *(const lanes *)(from + at);                                    \
        for (; at < bytes; at += sizeof(type))                                                     \
            *(type *)(to + at) += *(const type *)(from + at);                                      \
    }
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
INDEXING_ADDER(add_dense_f32, float)
INDEXING_ADDER(add_dense_f64, double)
INDEXING_ADDER(add_dense_u8, uint8_t)
INDEXING_ADDER(add_dense_i32, uint32_t)
INDEXING_ADDER(add_dense_i64, uint64_t)
// NOLINTEND(bugprone-macro-parentheses)

static inline __attribute__((always_inline)) void
scatter_typed(indexing_job *job, indexing_row row, int64_t length, int64_t size,
              void (*add)(char *, const char *, int64_t)) {
    if (row.index_step == 0 && row.listed_step == size && row.table_step == size) {
        char *to = indexed_element(job, &row, 0);
        if (to)
            add(to, row.listed, length * size);
        return;
    }
    for (int64_t i = 0; i < length; i++) {
        char *to = indexed_element(job, &row, i);
        if (to)
            add(to, row.listed + i * row.listed_step, size);
    }
}

static void scatter_row(void *user, char *const *data, const int64_t *strides, int64_t length) {
    indexing_job *job = user;
    const indexing_row row = open_indexing_row(job, data, strides);
    const rush_dtype dtype = job->indexing->dtype;
    if (dtype == RUSH_F32)
        scatter_typed(job, row, length, 4, add_dense_f32);
    else if (dtype == RUSH_F64)
        scatter_typed(job, row, length, 8, add_dense_f64);
    else if (dtype == RUSH_C64)
        scatter_typed(job, row, length, 8, add_dense_f32);
    else if (dtype == RUSH_C128)
        scatter_typed(job, row, length, 16, add_dense_f64);
    else if (dtype == RUSH_U8)
        scatter_typed(job, row, length, 1, add_dense_u8);
    else if (dtype == RUSH_I32)
        scatter_typed(job, row, length, 4, add_dense_i32);
    else
        scatter_typed(job, row, length, 8, add_dense_i64);
}

static void scatter_slices(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    indexing_job *job = user;
    rush_iterator slices = job->indexing->walk;
    for (int i = 0; i < slices.operands; i++)
        slices.data[i] += begin * slices.strides[job->divided][i];
    slices.count = slices.count / slices.shape[job->divided] * (end - begin);
    slices.shape[job->divided] = end - begin;
    rush_iterator_walk(&slices, 0, slices.count, scatter_row, job);
}

/* Threads take different positions along an axis that is not indexed, so they never add to the same
 * element, and each element's terms stay in order. */
rush_status rush_cpu_scatter_add(rush_context *ctx, const rush_indexing *indexing) {
    const rush_iterator *walk = &indexing->walk;
    indexing_job job = {.indexing = indexing, .divided = walk->rank - 1};
    while (job.divided > 0 && walk->strides[job.divided][RUSH_INDEXING_TABLE] == 0)
        job.divided--;
    const int64_t size = walk->shape[job.divided];
    const int64_t step = rush_abs64(walk->strides[job.divided][RUSH_INDEXING_TABLE]);
    int64_t grain = size;
    if (step > 0) {
        /* Short strips of one row would share cache lines, and repeat the work on its index. */
        const int64_t strip =
            rush_divide_up(INDEXING_STRIP * rush_element_size(indexing->dtype), step);
        grain = rush_max64(rush_divide_up(INDEXING_GRAIN, walk->count / size),
                           rush_max64(strip, size / ctx->threads));
    }
    rush_parallel_for(ctx, size, grain, scatter_slices, &job);
    return report_index_fault(ctx, &job);
}
