#include "cpu/gemm/kernels.h"

#include "cpu/simd/accumulate.h"

/* A tile's sums, one row of b and a value of a must fit in the registers together. */
#define TILE_ROWS 6
#define TILE_VECTORS (SIMD_REGISTERS / 8)
#define TILE_COLUMNS ((int64_t)TILE_VECTORS * LANES)
#define TILE_BYTES ((int64_t)TILE_VECTORS * SIMD_BYTES)
/* A tile of at most half that width needs more rows to hide the latency of a multiply-add. */
#define NARROW_TILE_ROWS (SIMD_LEVEL == SIMD_PLAIN ? TILE_ROWS : 8)

/* The last vector of a row has `last_lanes` lanes. */
typedef void (*gemm_tile_fn)(const rush_gemm_block *block, const char *a, const char *b, char *c,
                             int64_t last_lanes);

/* The address may lie outside the matrix, so it is not formed as a pointer. */
static inline const char *address_ahead(const char *from, int64_t bytes) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is read only if it is inside */
    return (const char *)((uintptr_t)from + (uintptr_t)bytes);
}

/* Into the second-level cache. */
static inline void prefetch_ahead(const char *from, int64_t bytes) {
    __builtin_prefetch(address_ahead(from, bytes), 0, 2);
}

/* Comparing these takes no vector register, of which a tile leaves none for constants. */
static inline uint64_t factor_bits(const double *factor) {
    uint64_t bits;
    memcpy(&bits, factor, sizeof bits);
    return bits;
}

/* The rows of the next strip, of at most `most`. The last rows are shared evenly, as a tile of one
 * or two cannot hide its latency. */
static inline int64_t gemm_strip_rows(int64_t left, int64_t most) {
    return left > 8 ? most : left <= 4 || left == 6 || left == most ? left : (left + 1) / 2;
}

#define RUSH_TEMPLATE "cpu/gemm/kernels.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_F32_F64
#include "cpu/simd/instantiate.h"

const rush_gemm_kernels *const rush_gemm_kernel_sets[2][RUSH_SIMD_LEVELS] = {
    RUSH_SIMD_VARIANTS(gemm_kernels_f32), RUSH_SIMD_VARIANTS(gemm_kernels_f64)};
