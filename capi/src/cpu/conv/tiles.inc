/* The product of kernels.h, in tiles that are summed in registers. */

/* The terms of a full tile of AVX2, in fours and with few instructions, as in gemm/kernels.inc. */
SIMD_INLINE void NAME(conv_quick_steps)(VEC (*sums)[CONV_WIDEST], const REAL *a, int64_t a_stride,
                                        const REAL *b, const int64_t *tap, const int64_t *end) {
    int64_t pitch = a_stride * (int64_t)sizeof(REAL);
    for (const REAL *lower = a + 3 * a_stride; tap != end; tap += 4, a += 4, lower += 4) {
        SIMD_PIN(a);
        SIMD_PIN(lower);
        SIMD_UNROLL for (int step = 0; step < 4; step++) {
            const VEC first = vec_load(b + tap[step]);
            SIMD_PIN(b);
            const VEC second = vec_load(b + tap[step] + LANES);
            SIMD_UNROLL for (int64_t i = 0; i < CONV_TILE_ROWS; i++) {
                SIMD_PIN(pitch);
                const char *row = (const char *)(i < 3 ? a : lower) + i % 3 * pitch;
                const VEC value = vec_splat(((const REAL *)row)[step]);
                VEC_ACCUMULATE(sums[i][0], value, first);
                VEC_ACCUMULATE(sums[i][1], value, second);
            }
        }
    }
}

SIMD_INLINE void NAME(conv_tile)(const rush_conv_product *p, const REAL *b, REAL *c, int64_t y,
                                 int rows, int vectors) {
    const int64_t terms = p->terms, a_stride = p->a_stride, *b_rows = p->b_rows;
    const int64_t *c_rows = p->c_rows + y;
    const REAL *a = (const REAL *)p->a + y * a_stride;
    VEC sums[CONV_TILE_ROWS][CONV_WIDEST];
    SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
        SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) sums[i][j] = (VEC){0};
        if (rows > 3)
            __builtin_prefetch(c + c_rows[i] + vectors * LANES - 1);
    }
    /* Otherwise gcc adds the column to each offset again. */
    __asm__("" : "+r"(b));
    const bool unrolls = SIMD_LEVEL == SIMD_AVX2 && rows == CONV_TILE_ROWS && vectors == 2;
    const int64_t singly = unrolls ? terms % 4 : terms;
    int64_t k = 0;
    if (!unrolls || singly > 0) {
        do {
            VEC row[CONV_WIDEST];
            SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) {
                row[j] = vec_load(b + b_rows[k] + j * LANES);
            }
            SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
                const VEC value = vec_splat(a[i * a_stride + k]);
                SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) {
                    sums[i][j] = vec_fma(value, row[j], sums[i][j]);
                }
            }
        } while (++k < singly);
    }
    if (unrolls)
        NAME(conv_quick_steps)(sums, a + k, a_stride, b, b_rows + k, b_rows + terms);

    if (p->bias) {
        const REAL *bias = (const REAL *)p->bias + y;
        SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
            SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) sums[i][j] += bias[i];
        }
    }
    const bool add = p->add;
    SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
        REAL *to = c + c_rows[i];
        if (add) {
            SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) sums[i][j] +=
                vec_load(to + j * LANES);
        }
        SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) vec_store(to + j * LANES, sums[i][j]);
    }
}

#define CONV_TILE(rows, vectors)                                                                   \
    static SIMD_TARGET void NAME(conv_tiles_##rows##x##vectors)(                                   \
        const rush_conv_product *p, int64_t x, int64_t y, int64_t end) {                           \
        const REAL *b = (const REAL *)p->b + x;                                                    \
        for (REAL *c = (REAL *)p->c + x; y < end; y += (rows))                                     \
            NAME(conv_tile)(p, b, c, y, rows, vectors);                                            \
    }
#define CONV_TILE_NAME(rows, vectors) [rows][(vectors) / 2] = NAME(conv_tiles_##rows##x##vectors),
#if CONV_TILE_VECTORS == 4
#define CONV_WIDTHS(action, rows) action(rows, 1) action(rows, 2) action(rows, 4)
#else
#define CONV_WIDTHS(action, rows) action(rows, 1) action(rows, 2)
#endif
/* Networks run in f32 on real vector units, so only those get more heights. */
#if REAL_BITS == 32 && SIMD_LEVEL != SIMD_PLAIN
#define CONV_TALLEST 6
#define CONV_TILES(action)                                                                         \
    CONV_WIDTHS(action, 1) CONV_WIDTHS(action, 4) CONV_WIDTHS(action, 5) CONV_WIDTHS(action, 6)
#else
#define CONV_TALLEST 4
#define CONV_TILES(action) CONV_WIDTHS(action, 1) CONV_WIDTHS(action, 4)
#endif

CONV_TILES(CONV_TILE)
/* One row needs this width to hide the latency of its sums. */
CONV_TILE(1, 8)

/* One tile of `rows` at the right edge. Going through a buffer keeps masks out of the tiles. */
static SIMD_TARGET __attribute__((noinline)) void NAME(conv_edge_tile)(const rush_conv_product *p,
                                                                       conv_tiles_fn tile,
                                                                       int64_t x, int64_t y,
                                                                       int64_t rows) {
    enum { PITCH = CONV_TILE_VECTORS * LANES };
    static const int64_t lines[CONV_TILE_ROWS] = {0,          PITCH,      2L * PITCH,
                                                  3L * PITCH, 4L * PITCH, 5L * PITCH};
    VEC buffer[CONV_TILE_ROWS * CONV_TILE_VECTORS];
    tile(&(const rush_conv_product){.terms = p->terms,
                                    .a_stride = p->a_stride,
                                    .a = (const REAL *)p->a + y * p->a_stride,
                                    .b = (const REAL *)p->b + x,
                                    .c = buffer,
                                    .b_rows = p->b_rows,
                                    .c_rows = lines,
                                    .bias = p->bias ? (const REAL *)p->bias + y : NULL},
         0, 0, rows);
    for (int64_t i = 0; i < rows; i++) {
        const REAL *from = (const REAL *)buffer + lines[i];
        REAL *to = (REAL *)p->c + p->c_rows[y + i] + x;
        int64_t j = 0;
        for (; x + j + LANES <= p->columns; j += LANES)
            vec_store(to + j, vec_load(from + j) + (p->add ? vec_load(to + j) : (VEC){0}));
        for (; x + j < p->columns; j++)
            to[j] = p->add ? to[j] + from[j] : from[j];
    }
}

static SIMD_TARGET void NAME(conv_multiply)(const rush_conv_product *p) {
    static const conv_tiles_fn tiles[CONV_TALLEST + 1][CONV_TILE_VECTORS / 2 + 1] = {
        CONV_TILES(CONV_TILE_NAME)};
    /* Tiles of two heights share the rows, since one of under four cannot hide its latency. Any
     * rows left over go one by one, as do all if there are next to no terms to share. */
    const int64_t count =
        p->terms < 3 ? 0 : rush_min64(rush_divide_up(p->rows, CONV_TALLEST), p->rows / 4);
    const int64_t tiled = rush_min64(p->rows, count * CONV_TALLEST),
                  low = count ? tiled / count : 0;
    const int64_t heights[] = {low + 1, low, 1};
    const int64_t ends[] = {(tiled - low * count) * (low + 1), tiled, p->rows};
    int64_t x = 0;
    for (; count == 0 && x + CONV_WIDEST * LANES <= p->columns; x += CONV_WIDEST * LANES)
        NAME(conv_tiles_1x8)(p, x, 0, p->rows);
    /* A strip of b stays in the first-level cache while it meets all of a. */
    for (int64_t vectors = CONV_TILE_VECTORS; x < p->columns; x += vectors * LANES) {
        while ((vectors - 1) * LANES >= p->columns - x)
            vectors /= 2;
        for (int64_t kind = 0, y = 0; y < p->rows; kind++) {
            if (y == ends[kind])
                continue;
            const conv_tiles_fn tile = tiles[heights[kind]][vectors / 2];
            if (x + vectors * LANES <= p->columns)
                tile(p, x, y, ends[kind]);
            else
                for (; y < ends[kind]; y += heights[kind])
                    NAME(conv_edge_tile)(p, tile, x, y, heights[kind]);
            y = ends[kind];
        }
    }
}

/* An array of one, so that its name is its address. */
static const rush_conv_kernels NAME(conv_kernels)[1] = {
    {NAME(conv_gather), NAME(conv_scatter), NAME(conv_multiply)}};

#undef CONV_TILE
#undef CONV_TILE_NAME
#undef CONV_WIDTHS
#undef CONV_TALLEST
#undef CONV_TILES
