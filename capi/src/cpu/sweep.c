#include "cpu/sweep.h"

#include <math.h>

#include "cpu/cast.h"

/* The elements of one result that a slab holds, when they are a row and when they are a column. */
#define SWEEP_ROW_LENGTH 4096
#define SWEEP_COLUMN_LENGTH 16
/* From this many elements, a row is read in four places at once, as memory serves several streams
 * faster than one. */
#define SWEEP_SPREAD_LENGTH 16384
/* Narrow rows that follow each other in memory are read as one, up to this width. */
#define SWEEP_JOINED_WIDTH 128
/* A dense axis shorter than this is not worth following with vectors. */
#define SWEEP_SHORT 8

typedef struct sweep_state {
    const rush_tile_sweep *sweep;
    rush_sweep_pass pass;
    /* The fold that joins two results of the pass. */
    rush_fold join;
    bool by_rows, converts;
    /* The totals, if any are written yet, and their rounding errors, if any are kept yet. */
    rush_word *totals, *errors;
    bool started;
    /* How many rows of a narrow tile are read as one; each has totals of its own. */
    int64_t copies;
} sweep_state;

/* Part of a tile: `length` elements, `along` apart, for each of `width` results. */
typedef struct sweep_block {
    const char *data;
    int64_t width, length, along;
    int64_t position, position_step;
    /* As in a rush_slab. */
    int64_t spread;
} sweep_block;

/* Points the slab to a dense copy that the loops can load. `step` is between the elements of a row.
 */
static void convert_slab(const rush_tile_sweep *sweep, rush_slab *slab, int64_t step) {
    const rush_dtype dtype = sweep->plan->dtype;
    const int64_t size = rush_element_size(dtype);
    slab->single = sweep->word_type == RUSH_F64 && (size < 4 || dtype == RUSH_F32);
    const int64_t copy_size = slab->single ? 4 : 8;
    const bool one_run = slab->pitch == slab->columns * step;
    const int64_t length = one_run ? slab->rows * slab->columns : slab->columns;
    for (int64_t row = 0; row < (one_run ? 1 : slab->rows); row++)
        rush_cpu_cast_row(sweep->simd, slab->single ? RUSH_F32 : sweep->word_type,
                          (char *)sweep->space->converted + row * length * copy_size, copy_size,
                          dtype, (const char *)slab->data + row * slab->pitch * size, step * size,
                          length);
    slab->data = sweep->space->converted;
    slab->pitch = slab->columns;
}

static void map_slab(const rush_tile_sweep *sweep, const rush_sweep_pass *pass, rush_slab *slab) {
    rush_word *mapped = sweep->space->mapped;
    sweep->loops->map(pass->map, pass->power, slab, mapped);
    slab->data = mapped;
    slab->pitch = slab->columns;
    slab->single = false;
    slab->centers = NULL;
}

static void fold_block(const sweep_state *state, const sweep_block *block, rush_word *results) {
    const rush_tile_sweep *sweep = state->sweep;
    const rush_dtype dtype = sweep->plan->dtype;
    const bool by_rows = state->by_rows, maps = state->pass.map != RUSH_MAP_NONE;
    const int64_t group = state->converts || maps ? RUSH_SWEEP_STAGE / block->length : block->width;
    for (int64_t first = 0; first < block->width; first += group) {
        const int64_t width = rush_min64(block->width - first, group);
        rush_slab slab = {.data = block->data + first * sweep->across * rush_element_size(dtype),
                          .single = dtype == RUSH_F32,
                          .rows = by_rows ? width : block->length,
                          .columns = by_rows ? block->length : width,
                          .pitch = by_rows ? sweep->across : block->along,
                          .by_rows = by_rows,
                          .spread = block->spread,
                          .centers = state->pass.centers ? state->pass.centers + first : NULL,
                          .position = block->position,
                          .position_step = block->position_step};
        if (state->converts)
            convert_slab(sweep, &slab, by_rows ? block->along : sweep->across);
        if (maps)
            map_slab(sweep, &state->pass, &slab);
        sweep->loops->fold(state->pass.fold, &slab, results + first);
    }
}

static rush_word sweep_identity(const sweep_state *state) {
    const rush_fold join = state->join;
    if (state->sweep->word_type == RUSH_I64)
        return (rush_word){.integer = join == RUSH_FOLD_MIN   ? INT64_MAX
                                      : join == RUSH_FOLD_MAX ? INT64_MIN
                                                              : join == RUSH_FOLD_PROD};
    return (rush_word){.real = join == RUSH_FOLD_MIN   ? INFINITY
                               : join == RUSH_FOLD_MAX ? -INFINITY
                                                       : (float)(join == RUSH_FOLD_PROD)};
}

static void absorb_block(sweep_state *state, const sweep_block *block) {
    const rush_tile_sweep *sweep = state->sweep;
    const int64_t width = sweep->width * state->copies;
    rush_word *results = state->started ? sweep->space->latest : state->totals;
    fold_block(state, block, results);
    for (int64_t i = block->width; i < width; i++)
        results[i] = sweep_identity(state);
    if (state->started) {
        /* Narrower types have bits to spare in f64. */
        if (!state->errors && state->join == RUSH_FOLD_SUM && sweep->plan->dtype == RUSH_F64)
            state->errors = memset(sweep->space->errors, 0, (size_t)width * sizeof(rush_word));
        sweep->loops->combine(state->join, results, width, state->totals, state->errors);
    }
    state->started = true;
}

/* Absorbs elements along the densest reduced axis. */
static void absorb_run(sweep_state *state, const char *data, int64_t length, int64_t position) {
    const rush_tile_sweep *sweep = state->sweep;
    const rush_extent *reduced = &sweep->plan->reduced;

    const bool in_place = !state->converts && state->pass.map == RUSH_MAP_NONE;
    const int64_t most = !state->by_rows ? SWEEP_COLUMN_LENGTH
                         : in_place      ? SWEEP_ROW_LENGTH
                                         : RUSH_SWEEP_STAGE;
    if (state->by_rows && in_place && length >= SWEEP_SPREAD_LENGTH) {
        const int64_t size = rush_element_size(sweep->plan->dtype), whole = length / most * most;
        sweep_block block = {
            .width = sweep->width, .length = most, .along = 1, .spread = whole / 4};
        for (int64_t done = 0; done < block.spread; done += most / 4) {
            block.data = data + done * size;
            absorb_block(state, &block);
        }
        length -= whole;
        data += whole * size;
    }
    while (length > 0) {
        const int64_t joined = rush_min64(state->copies, length);
        const int64_t steps = joined > 1 ? length / joined : length;
        const sweep_block block = {.data = data,
                                   .width = sweep->width * joined,
                                   .length = rush_min64(steps, most),
                                   .along = reduced->strides[0] * joined,
                                   .position = position,
                                   .position_step = reduced->places[0] * joined};
        absorb_block(state, &block);
        length -= block.length * joined;
        if (length > 0)
            data += block.length * block.along * rush_element_size(sweep->plan->dtype);
        position += block.length * block.position_step;
    }
}

static void choose_direction(sweep_state *state) {
    const rush_tile_sweep *sweep = state->sweep;
    const rush_dtype dtype = sweep->plan->dtype;
    const int64_t length = sweep->plan->reduced.sizes[0], along = sweep->plan->reduced.strides[0];
    const int64_t width = sweep->width, across = sweep->across;
    state->copies = 1;
    if (width > 1 && along == width * across)
        while (2 * state->copies * width <= SWEEP_JOINED_WIDTH && 8 * state->copies <= length)
            state->copies *= 2;

    const bool loadable =
        dtype == sweep->word_type || (dtype == RUSH_F32 && sweep->word_type == RUSH_F64);
    if (state->copies > 1)
        state->by_rows = false;
    else if (rush_min64(width, length) < SWEEP_SHORT)
        state->by_rows = length >= width;
    else
        state->by_rows = across == 0 || (along != 0 && rush_abs64(along) < rush_abs64(across));
    state->converts = !loadable || (state->by_rows ? along : across) != 1;
}

static void join_copies(const sweep_state *state) {
    const rush_tile_sweep *sweep = state->sweep;
    const int64_t width = sweep->width;
    for (int64_t i = width; state->pass.map == RUSH_MAP_POSITION && i < width * state->copies;
         i++) {
        const int64_t later = i / width * sweep->plan->reduced.places[0];
        if (sweep->word_type == RUSH_F64)
            state->totals[i].real += (double)later;
        else if (state->totals[i].integer != INT64_MAX)
            state->totals[i].integer += later;
    }
    for (int64_t half = state->copies / 2 * width; half >= width; half /= 2)
        sweep->loops->combine(state->join, state->totals + half, half, state->totals, NULL);
}

void rush_sweep_run(const rush_tile_sweep *sweep, rush_sweep_pass pass, rush_word *totals) {
    const rush_extent *reduced = &sweep->plan->reduced;
    sweep_state state = {.sweep = sweep,
                         .pass = pass,
                         .join = pass.fold >= RUSH_FOLD_DEVIATIONS ? RUSH_FOLD_SUM : pass.fold,
                         .totals = totals};
    choose_direction(&state);
    if (state.copies > 1 && pass.centers) {
        for (int64_t copy = 0; copy < state.copies; copy++)
            memcpy(sweep->space->centers + copy * sweep->width, pass.centers,
                   (size_t)sweep->width * sizeof(rush_word));
        state.pass.centers = sweep->space->centers;
    }

    for (int64_t at = sweep->begin; at < sweep->end;) {
        int64_t offset = 0, position = 0, rest = at;
        for (int axis = 0; rest > 0; rest /= reduced->sizes[axis++]) {
            offset += rest % reduced->sizes[axis] * reduced->strides[axis];
            position += rest % reduced->sizes[axis] * reduced->places[axis];
        }
        const int64_t length =
            rush_min64(reduced->sizes[0] - at % reduced->sizes[0], sweep->end - at);
        absorb_run(&state, sweep->data + offset * rush_element_size(sweep->plan->dtype), length,
                   position);
        at += length;
    }
    if (state.errors)
        sweep->loops->combine(RUSH_FOLD_SUM, state.errors, sweep->width * state.copies, totals,
                              NULL);
    if (state.copies > 1)
        join_copies(&state);
}
