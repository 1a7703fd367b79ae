#include "cpu/conv/kernels.h"

#include "cpu/simd/accumulate.h"
#include "cpu/simd/shuffle.h"

/* A tile's sums, one row of b and a value of a must fit in the registers together. */
#define CONV_TILE_ROWS 6
#define CONV_TILE_VECTORS (SIMD_REGISTERS / 8)
#define CONV_WIDEST 8

/* Tiles of one size from column `x` on, for rows `y` up to `end`. */
typedef void (*conv_tiles_fn)(const rush_conv_product *p, int64_t x, int64_t y, int64_t end);

#define RUSH_TEMPLATE "cpu/conv/rows.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_F32_F64
#include "cpu/simd/instantiate.h"

#define RUSH_TEMPLATE "cpu/conv/tiles.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_F32_F64
#include "cpu/simd/instantiate.h"

const rush_conv_kernels *const rush_conv_kernel_sets[2][RUSH_SIMD_LEVELS] = {
    RUSH_SIMD_VARIANTS(conv_kernels_f32), RUSH_SIMD_VARIANTS(conv_kernels_f64)};
