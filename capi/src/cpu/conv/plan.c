#include "cpu/conv/plan.h"

/* Enough to hide the cost of starting a dot product, while a few rows fit the first-level cache. */
#define SLAB_BYTES 2560
/* One tile's values of this many taps stay in the first-level cache. */
#define MOST_TAPS 192
/* These share the second-level cache. */
#define MOST_OUTPUT_CHANNELS 128
#define MOST_PACKED_BYTES (192 << 10)
/* Some 10 microseconds. */
#define TERMS_IN_A_GRAIN 4e5

rush_cut rush_cut_evenly(int64_t total, int64_t most) {
    const int64_t count = rush_divide_up(total, rush_max64(most, 1));
    return (rush_cut){total, rush_divide_up(total, count), count};
}

/* The last slab is filled up with blank images, so this looks for a size that leaves few. */
static rush_cut cut_batch(int64_t batch, int64_t most) {
    rush_cut best = rush_cut_evenly(batch, most);
    for (int64_t size = best.size - 1; size > most / 2; size--)
        if (rush_round_up(batch, size) < best.size * best.count)
            best = (rush_cut){batch, size, rush_divide_up(batch, size)};
    return best;
}

/* An odd number of cache lines, so that rows spread over the cache's sets, with one to spare for
 * vectors that run over. */
static int64_t spread_pitch(int64_t length, int64_t element_size) {
    return ((rush_divide_up(length * element_size, 64) + 1) | 1) * 64 / element_size;
}

/* Kernel rows `runs` apart read the same input rows, for output rows this far apart. */
static int64_t run_shift(const rush_window *down, int64_t runs) {
    return runs * down->dilation / down->stride;
}

void rush_conv_plan_cuts(rush_context *ctx, const rush_convolution *c, rush_conv_plan *plan) {
    const int64_t size = rush_element_size(c->dtype), pixels = SLAB_BYTES / size;
    *plan = (rush_conv_plan){.c = c,
                             .kernels = rush_conv_kernel_sets[c->dtype == RUSH_F64][ctx->simd],
                             .element_size = size,
                             .kernel_area = c->down.kernel * c->across.kernel,
                             .in_area = c->down.size * c->across.size,
                             .out_area = c->down.out_size * c->across.out_size};
    plan->columns = rush_cut_evenly(c->across.out_size, pixels);
    plan->rows = rush_cut_evenly(c->down.out_size, pixels / c->across.out_size);
    plan->images = cut_batch(c->batch, pixels / plan->out_area);
    plan->slabs = plan->images.count * plan->rows.count * plan->columns.count;

    int64_t runs = 1;
    while (runs < c->down.kernel && runs * c->down.dilation % c->down.stride != 0)
        runs++;
    /* Sharing a run would pack rows that no tap reads. */
    if (run_shift(&c->down, runs) > plan->rows.size)
        runs = c->down.kernel;
    plan->runs = runs;
    plan->run_rows = plan->rows.size + (c->down.kernel - 1) / runs * run_shift(&c->down, runs);

    const int64_t row_length = plan->images.size * plan->columns.size;
    plan->plane_pitch = spread_pitch(runs * plan->run_rows * row_length, size);
    plan->staged_pitch = spread_pitch(plan->rows.size * row_length, size);
    plan->inputs = rush_cut_evenly(
        c->inputs, rush_min64(MOST_TAPS / plan->kernel_area,
                              MOST_PACKED_BYTES / (c->across.kernel * plan->plane_pitch * size)));
    plan->outputs = rush_cut_evenly(c->outputs, MOST_OUTPUT_CHANNELS);
}

static void fill_conv_tables(rush_conv_plan *plan, bool in_place) {
    const rush_window *down = &plan->c->down, *across = &plan->c->across;
    const int64_t row_length = plan->images.size * plan->columns.size;
    const int64_t shift = run_shift(down, plan->runs);
    int64_t *tap = plan->taps;
    for (int64_t y = 0; y < down->kernel; y++) {
        const int64_t row = y % plan->runs * plan->run_rows + y / plan->runs * shift;
        for (int64_t x = 0; x < across->kernel; x++)
            *tap++ = x * plan->plane_pitch + row * row_length;
    }
    for (; tap < plan->lines; tap++)
        *tap = tap[-plan->kernel_area] + across->kernel * plan->plane_pitch;
    for (int64_t i = 0; i < plan->outputs.size; i++)
        plan->lines[i] = i * (in_place ? plan->out_area : plan->staged_pitch);
    for (int64_t x = 0; x < across->kernel; x++)
        plan->inside[x] = rush_window_inside(across, x * across->dilation - across->padding,
                                             across->stride, across->out_size);
}

static int64_t packed_conv_bytes(const rush_conv_plan *plan) {
    return plan->inputs.size * plan->c->across.kernel * plan->plane_pitch * plan->element_size;
}

rush_status rush_conv_run(rush_context *ctx, rush_conv_plan *plan, bool in_place, int64_t tasks,
                          rush_range_fn range, void *user) {
    const rush_convolution *c = plan->c;
    const int64_t taps = plan->inputs.size * plan->kernel_area;
    RUSH_TRY(rush_host_scratch(ctx, taps + plan->outputs.size + 2 * c->across.kernel,
                               sizeof(int64_t), &plan->taps));
    plan->lines = plan->taps + taps;
    plan->inside = (rush_span *)(plan->lines + plan->outputs.size);
    fill_conv_tables(plan, in_place);

    /* Packing costs about as much as eight more output channels. */
    const double terms = (double)(c->batch * c->groups * plan->out_area) *
                         (double)(c->inputs * plan->kernel_area) * (double)(c->outputs + 8);
    const int64_t grain = 1 + (int64_t)(TERMS_IN_A_GRAIN / terms * (double)tasks);
    const int64_t table_rows = (plan->runs * plan->run_rows + plan->rows.size) * plan->images.size;
    plan->table_bytes = rush_round_up(table_rows * (int64_t)sizeof(int64_t), 64);
    plan->worker_bytes = plan->table_bytes + packed_conv_bytes(plan);
    if (!in_place)
        plan->worker_bytes += plan->outputs.size * plan->staged_pitch * plan->element_size;
    RUSH_TRY(rush_host_scratch(ctx, rush_min64(ctx->threads, rush_divide_up(tasks, grain)),
                               plan->worker_bytes, &plan->work_space));
    rush_parallel_for(ctx, tasks, grain, range, user);
    return RUSH_OK;
}

rush_conv_slab rush_conv_worker(const rush_conv_plan *plan, int worker) {
    char *space = plan->work_space + worker * plan->worker_bytes;
    int64_t *tables = (int64_t *)space;
    return (rush_conv_slab){.plan = plan,
                            .out_rows = tables,
                            .in_rows = tables + plan->rows.size * plan->images.size,
                            .packed = space + plan->table_bytes,
                            .staged = space + plan->table_bytes + packed_conv_bytes(plan),
                            .number = -1};
}

/* Lists one row for each image of a slab, and gives the end of the list. */
static int64_t *list_image_rows(int64_t *list, const rush_cut *images, int64_t first,
                                int64_t image_step, int64_t offset, bool exists) {
    for (int64_t image = first; image < first + images->size; image++)
        *list++ = exists && image < images->total ? image * image_step + offset : RUSH_NO_ROW;
    return list;
}

void rush_conv_move_to(rush_conv_slab *slab, int64_t number) {
    if (slab->number == number)
        return;
    const rush_conv_plan *plan = slab->plan;
    const rush_convolution *c = plan->c;
    const int64_t strip = number % plan->columns.count, rest = number / plan->columns.count;
    const int64_t band = rest % plan->rows.count;
    /* The bands differ by one row at most, so that threads with as many of them end together. */
    const int64_t top = band * plan->rows.total / plan->rows.count;
    const int64_t first = rest / plan->rows.count * plan->images.size;
    slab->number = number;
    slab->left = strip * plan->columns.size;
    slab->width = rush_cut_length(&plan->columns, strip);
    slab->height = (band + 1) * plan->rows.total / plan->rows.count - top;
    slab->pixels = slab->height * plan->images.size * slab->width;

    int64_t *list = slab->out_rows;
    for (int64_t y = top; y < top + slab->height; y++)
        list = list_image_rows(list, &plan->images, first, c->groups * c->outputs * plan->out_area,
                               y * c->across.out_size + slab->left, true);
    list = slab->in_rows;
    for (int64_t run = 0; run < plan->runs; run++) {
        for (int64_t row = top; row < top + plan->run_rows; row++) {
            const int64_t y = row * c->down.stride + run * c->down.dilation - c->down.padding;
            const bool exists = y >= 0 && y < c->down.size;
            list =
                list_image_rows(list, &plan->images, first, c->groups * c->inputs * plan->in_area,
                                exists ? y * c->across.size : 0, exists);
        }
    }
}

void rush_conv_pack(const rush_conv_slab *slab, const void *input, int64_t group, int64_t block) {
    const rush_conv_plan *plan = slab->plan;
    const int64_t first = group * plan->c->inputs + block * plan->inputs.size;
    const int64_t columns = plan->c->across.kernel;
    const rush_conv_channels channels = {rush_cut_length(&plan->inputs, block), plan->in_area,
                                         columns * plan->plane_pitch};
    for (int64_t x = 0; x < columns; x++) {
        const rush_conv_rows rows = rush_conv_plane_rows(slab, first, x);
        plan->kernels->gather(slab->packed + x * plan->plane_pitch * plan->element_size, input,
                              &rows, &channels);
    }
}
