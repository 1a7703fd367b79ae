#include "cpu/copy.h"

#include "core/iterator.h"
#include "core/threads.h"
#include "cpu/gemm/move.h"

/* The bytes that are worth a thread. */
#define COPY_GRAIN_BYTES (128 << 10)
/* A transposing copy works in square tiles of this many elements a side, or twice that if they are
 * small enough to fit the same buffer. */
#define COPY_TILE 32
/* The rows of a tile by which its prefetches lead. */
#define COPY_LINES_AHEAD 8

/* Always inlined, so that `size` is a constant and each memcpy is one move. */
static inline __attribute__((always_inline)) void copy_sized_row(char *to, int64_t to_stride,
                                                                 const char *from,
                                                                 int64_t from_stride,
                                                                 int64_t length, size_t size) {
    int64_t done = 0;
    if (from_stride == 0 && to_stride == (int64_t)size) {
        char pattern[64];
        for (size_t at = 0; at < sizeof pattern; at += size)
            memcpy(pattern + at, from, size);
        for (const int64_t step = (int64_t)(sizeof pattern / size); done + step <= length;
             done += step)
            memcpy(to + done * to_stride, pattern, sizeof pattern);
    }
    for (; size >= 4 && done + 4 <= length; done += 4) {
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < 4; i++)
            memcpy(to + done * to_stride + i * to_stride,
                   from + done * from_stride + i * from_stride, size);
    }
    for (; done < length; done++)
        memcpy(to + done * to_stride, from + done * from_stride, size);
}

void rush_cpu_copy_row(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                       int64_t length, int64_t size) {
    if (to_stride == size && from_stride == size)
        memcpy(to, from, (size_t)(length * size));
    else if (size == 4)
        copy_sized_row(to, to_stride, from, from_stride, length, 4);
    else if (size == 8)
        copy_sized_row(to, to_stride, from, from_stride, length, 8);
    else if (size == 16)
        copy_sized_row(to, to_stride, from, from_stride, length, 16);
    else if (size == 2)
        copy_sized_row(to, to_stride, from, from_stride, length, 2);
    else
        copy_sized_row(to, to_stride, from, from_stride, length, 1);
}

static void copy_iterator_row(void *size, char *const *data, const int64_t *strides,
                              int64_t length) {
    rush_cpu_copy_row(data[0], strides[0], data[1], strides[1], length, *(const int64_t *)size);
}

/* A copy whose source is densest along dimension `across`, and its destination along dimension 0.
 */
typedef struct tiled_copy {
    const rush_iterator *it;
    int across;
    int64_t size, side;
    int64_t tiles[RUSH_MAX_RANK];
} tiled_copy;

/* The runs of a tile are too short for the processor to learn them. */
static void prefetch_run(const char *run, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += 64)
        __builtin_prefetch(run + at);
}

static void copy_tiles(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const tiled_copy *job = user;
    const rush_iterator *it = job->it;
    const int64_t *along = it->strides[0], *across = it->strides[job->across];
    for (int64_t tile = begin; tile < end; tile++) {
        char *to = it->data[0];
        const char *from = it->data[1];
        int64_t rest = tile, width = 0, height = 0;
        for (int dimension = 0; dimension < it->rank; dimension++) {
            const bool tiled = dimension == 0 || dimension == job->across;
            const int64_t first = rest % job->tiles[dimension] * (tiled ? job->side : 1);
            rest /= job->tiles[dimension];
            to += first * it->strides[dimension][0];
            from += first * it->strides[dimension][1];
            if (tiled)
                *(dimension == 0 ? &width : &height) =
                    rush_min64(it->shape[dimension] - first, job->side);
        }
        /* Rows a power of two apart evict each other from the cache, so gather them first. */
        char gathered[COPY_TILE * COPY_TILE * sizeof(rush_element)];
        const int64_t size = job->size, pitch = job->side * size;
        for (int64_t column = 0; column < width; column++) {
            if (column + COPY_LINES_AHEAD < width && across[1] == size)
                prefetch_run(from + (column + COPY_LINES_AHEAD) * along[1], height * size);
            rush_cpu_copy_row(gathered + column * pitch, size, from + column * along[1], across[1],
                              height, size);
        }
        /* Four rows at a time are turned in registers. */
        const int64_t turned = along[0] == size && size >= 4 ? height / 4 * 4 : 0;
        for (int64_t row = 0; row < height; row++) {
            if (row + COPY_LINES_AHEAD < height && along[0] == size)
                prefetch_run(to + (row + COPY_LINES_AHEAD) * across[0], width * size);
            if (row >= turned)
                rush_cpu_copy_row(to + row * across[0], along[0], gathered + row * size, pitch,
                                  width, size);
            else if (row % 4 == 0)
                rush_gemm_gather(to + row * across[0], across[0],
                                 (rush_operand){gathered + row * size, 1, job->side, false}, 4,
                                 width, size);
        }
    }
}

/* The dimension to tile against dimension 0, or 0 if row by row reads memory well enough. */
static int dimension_to_tile(const rush_iterator *it) {
    int densest = 0;
    for (int dimension = 1; dimension < it->rank; dimension++) {
        const int64_t step = rush_abs64(it->strides[dimension][1]);
        if (step > 0 && step < rush_abs64(it->strides[densest][1]))
            densest = dimension;
    }
    return it->shape[0] > COPY_TILE && it->shape[densest] >= COPY_TILE / 4 ? densest : 0;
}

rush_status rush_cpu_copy(rush_context *ctx, rush_tensor *destination, const rush_tensor *source) {
    int64_t size = rush_element_size(destination->dtype);
    rush_iterator it;
    rush_iterator_init(&it, 2, (const rush_tensor *[]){destination, source});
    const int across = dimension_to_tile(&it);
    if (across == 0) {
        rush_iterator_run(ctx, &it, COPY_GRAIN_BYTES / size, copy_iterator_row, &size);
        return RUSH_OK;
    }
    tiled_copy job = {
        .it = &it, .across = across, .size = size, .side = size <= 4 ? 2 * COPY_TILE : COPY_TILE};
    int64_t tiles = 1;
    for (int dimension = 0; dimension < it.rank; dimension++) {
        const bool tiled = dimension == 0 || dimension == across;
        job.tiles[dimension] = rush_divide_up(it.shape[dimension], tiled ? job.side : 1);
        tiles *= job.tiles[dimension];
    }
    rush_parallel_for(ctx, tiles, 16, copy_tiles, &job);
    return RUSH_OK;
}

rush_status rush_cpu_fill(rush_context *ctx, rush_tensor *destination, const rush_element *value) {
    rush_tensor *source;
    RUSH_TRY(
        rush_tensor_new_header(ctx, destination->dtype, 0, NULL, NULL, (void *)value, &source));
    return rush_cpu_copy(ctx, destination, source);
}
