#include "cpu/lanes.h"

/* The lanes that move together where the items are evenly spaced. */
#define LANES_RUN 4

int rush_lane_count(const rush_context *ctx, rush_dtype dtype) {
#ifdef RUSH_SIMD_X86
    const int bytes = 16 << ctx->simd;
#else
    const int bytes = 16;
    (void)ctx;
#endif
    return rush_dtype_real(dtype) == RUSH_F32 ? bytes / 4 : bytes / 8;
}

rush_lane_map rush_lane_map_of(const rush_context *ctx, const rush_tensor *t, int32_t item_rank,
                               int64_t pack_row_step, int64_t pack_column_step) {
    const int32_t batch_rank = t->rank - item_rank;
    int64_t item_stride = t->shape[batch_rank];
    const bool regular = item_rank == 2 ? rush_matrix_stride(t, &item_stride) : rush_is_dense(t);
    return (rush_lane_map){.t = t,
                           .batch_rank = batch_rank,
                           .lanes = rush_lane_count(ctx, t->dtype),
                           .count = rush_batch_count(t, batch_rank),
                           .rows = t->shape[batch_rank],
                           .columns = item_rank == 2 ? rush_columns(t) : 1,
                           .row_stride = t->strides[batch_rank],
                           .column_stride = item_rank == 2 ? rush_column_stride(t) : 0,
                           .pack_row_step = pack_row_step,
                           .pack_column_step = pack_column_step,
                           .pack_group_step = 0,
                           .regular = regular,
                           .item_stride = item_stride};
}

/* One of the nested loops of a move. Steps count bytes. */
typedef struct lane_axis {
    int64_t count, item_step, pack_step;
} lane_axis;

/* Moves `count` items that lie `apart` bytes from each other, to or from that many lanes. It is
 * always inlined, so that `size`, the bytes in a real number, and `load` are constants. */
static inline __attribute__((always_inline)) void move_lane_run(const lane_axis *axes, char *item,
                                                                int64_t apart, char *packs,
                                                                int64_t count, int64_t size,
                                                                bool load) {
    const lane_axis outer = axes[0], middle = axes[1], inner = axes[2];
    for (int64_t i = 0; i < outer.count; i++)
        for (int64_t j = 0; j < middle.count; j++) {
            char *element = item + i * outer.item_step + j * middle.item_step;
            char *pack = packs + i * outer.pack_step + j * middle.pack_step;
            for (int64_t left = inner.count; left > 0; left--) {
                _Pragma("GCC unroll 4") for (int64_t lane = 0; lane < count; lane++) {
                    char *in_lane = pack + lane * size, *in_item = element + lane * apart;
                    memcpy(load ? in_lane : in_item, load ? in_item : in_lane, (size_t)size);
                }
                element += inner.item_step;
                pack += inner.pack_step;
            }
        }
}

static inline __attribute__((always_inline)) void move_lanes(const rush_lane_map *map,
                                                             int64_t first, int64_t groups,
                                                             char *packs, int64_t size, bool load) {
    const int64_t parts = rush_dtype_is_complex(map->t->dtype) ? 2 : 1, lanes = map->lanes;
    const int64_t element = parts * size, pack = lanes * element;
    const int64_t apart = map->item_stride * element;
    const lane_axis rows = {map->rows, map->row_stride * element, map->pack_row_step * pack};
    const lane_axis columns = {map->columns, map->column_stride * element,
                               map->pack_column_step * pack};
    while (groups > 0) {
        const int64_t present = rush_min64(lanes, map->count - first);
        /* Whole groups move together, and then make the inner loop if it is longer that way. */
        const int64_t together = !map->regular || groups == 1          ? 1
                                 : first + groups * lanes > map->count ? groups - 1
                                                                       : groups;
        const lane_axis across = {together, lanes * apart, map->pack_group_step * pack};
        const bool many = together > columns.count;
        const lane_axis axes[] = {many ? columns : across, rows, many ? across : columns};
        for (int64_t lane = 0; lane < (load ? lanes : present);) {
            const int64_t index = first + rush_min64(lane, present - 1);
            char *item = map->regular ? map->t->data + index * apart
                                      : rush_batch_item(map->t, map->batch_rank, index);
            const bool repeats = load && lane >= present - 1;
            const bool run =
                repeats ? lane + LANES_RUN <= lanes : map->regular && lane + LANES_RUN <= present;
            for (int64_t part = 0; part < parts; part++) {
                char *from = item + part * size, *to = packs + (part * lanes + lane) * size;
                if (run)
                    move_lane_run(axes, from, repeats ? 0 : apart, to, LANES_RUN, size, load);
                else
                    move_lane_run(axes, from, 0, to, 1, size, load);
            }
            lane += run ? LANES_RUN : 1;
        }
        first += together * lanes;
        packs += together * across.pack_step;
        groups -= together;
    }
}

void rush_lanes_load(const rush_lane_map *map, int64_t first, int64_t groups, void *packs) {
    if (rush_dtype_real(map->t->dtype) == RUSH_F32)
        move_lanes(map, first, groups, packs, sizeof(float), true);
    else
        move_lanes(map, first, groups, packs, sizeof(double), true);
}

void rush_lanes_store(const rush_lane_map *map, int64_t first, int64_t groups, const void *packs) {
    if (rush_dtype_real(map->t->dtype) == RUSH_F32)
        move_lanes(map, first, groups, (char *)packs, sizeof(float), false);
    else
        move_lanes(map, first, groups, (char *)packs, sizeof(double), false);
}

void rush_lanes_prefetch(const rush_lane_map *map, int64_t first, int64_t groups) {
    if (!map->regular || map->item_stride != map->rows * map->columns || map->count <= map->lanes)
        return;
    const int64_t item_bytes = map->item_stride * rush_element_size(map->t->dtype);
    const int64_t end = rush_min64(first + groups * map->lanes, map->count) * item_bytes;
    for (int64_t at = first * item_bytes; at < end; at += 64)
        __builtin_prefetch(map->t->data + at, 0, 2);
}
