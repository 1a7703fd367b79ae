#include "cpu/factor/small.h"

#include "core/threads.h"
#include "cpu/factor/submatrix.h"

rush_small_operand rush_small_matrices(const rush_context *ctx, const rush_tensor *t,
                                       int64_t offset, int64_t row_step, int64_t column_step) {
    if (!t)
        return (rush_small_operand){0};
    return (rush_small_operand){rush_lane_map_of(ctx, t, 2, row_step, column_step), offset};
}

typedef struct small_loop {
    const rush_small_job *job;
    char *scratch;
    int64_t pack_bytes, worker_bytes;
} small_loop;

static void run_small_groups(void *user, int64_t begin, int64_t end, int worker) {
    const small_loop *loop = user;
    const rush_small_job *job = loop->job;
    const int64_t lanes = job->inputs[0].map.lanes, count = job->inputs[0].map.count;
    char *packs = loop->scratch + worker * loop->worker_bytes;
    for (int64_t first = begin * lanes; first < end * lanes; first += lanes) {
        for (int i = 0; i < RUSH_LENGTH(job->inputs); i++)
            if (job->inputs[i].map.t)
                rush_lanes_load(&job->inputs[i].map, first, 1,
                                packs + job->inputs[i].offset * loop->pack_bytes);
        job->kernel(job, packs, first, (int)rush_min64(lanes, count - first));
        for (int i = 0; i < RUSH_LENGTH(job->outputs); i++)
            if (job->outputs[i].map.t)
                rush_lanes_store(&job->outputs[i].map, first, 1,
                                 packs + job->outputs[i].offset * loop->pack_bytes);
    }
}

rush_status rush_small_run(rush_context *ctx, const rush_small_job *job) {
    const rush_lane_map *map = &job->inputs[0].map;
    const int64_t pack_bytes = map->lanes * rush_element_size(map->t->dtype);
    if (map->count <= map->lanes && job->packs * pack_bytes <= RUSH_STACK_SCRATCH_BYTES) {
        _Alignas(RUSH_ALIGNMENT) char packs[RUSH_STACK_SCRATCH_BYTES];
        run_small_groups(&(small_loop){job, packs, pack_bytes, 0}, 0, 1, 0);
        return RUSH_OK;
    }
    const int64_t groups = rush_divide_up(map->count, map->lanes);
    const int64_t grain = 1024 / (job->packs + 8) + 1;
    const int workers = groups / 2 >= grain ? ctx->threads : 1;
    small_loop loop = {job, NULL, pack_bytes,
                       rush_lane_worker_bytes(job->packs * pack_bytes, workers)};
    RUSH_TRY(rush_scratch(ctx, workers, loop.worker_bytes, &loop.scratch));
    rush_parallel_for(ctx, groups, grain, run_small_groups, &loop);
    return RUSH_OK;
}
