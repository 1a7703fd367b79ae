/* The kernels of kernels.h. Each family is one inlined function, whose sizes become constants. */

SIMD_INLINE VEC NAME(tile_load)(const char *from, bool partial, int64_t lanes) {
    return partial ? vec_load_first(from, lanes) : vec_load(from);
}

/* Stores the first `lanes` of one vector a row, in pieces of 16, 8 and 4 bytes. */
SIMD_INLINE void NAME(store_row_ends)(char *to, int64_t to_stride, const VEC *ends, int rows,
                                      int64_t lanes) {
    const char *from = (const char *)ends;
    SIMD_UNROLL for (int shift = 1; shift <= 3; shift++) {
        const size_t piece = SIMD_BYTES >> shift;
        if (piece < sizeof(REAL) || !(lanes & LANES >> shift))
            continue;
        SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
            memcpy(to + i * to_stride, from + i * SIMD_BYTES, piece);
        }
        to += piece;
        from += piece;
    }
}

/* Adds one outer product: each value in a column of a is broadcast against a row of b. */
SIMD_INLINE void NAME(gemm_tile_step)(VEC (*sums)[TILE_VECTORS], const char *a, int64_t a_row,
                                      const char *b, int64_t last_lanes, int rows, int vectors,
                                      bool edge) {
    VEC row[TILE_VECTORS];
    SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) {
        row[j] = NAME(tile_load)(b + j * SIMD_BYTES, edge && j == vectors - 1, last_lanes);
    }
    SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
        const VEC value = vec_splat(*(const REAL *)(a + i * a_row));
        SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) {
            sums[i][j] = vec_fma(value, row[j], sums[i][j]);
        }
    }
}

#if SIMD_LEVEL == SIMD_AVX2
/* Steps of a full tile whose rows of a are contiguous, in fours. The core decodes barely more than
 * a step's loads and multiply-adds in their time, and less beside another hardware thread, so this
 * loop has next to nothing else. An address can hold a stride twice, and so reach three rows. */
SIMD_INLINE void NAME(gemm_quick_steps)(VEC (*sums)[TILE_VECTORS], const char *a, int64_t a_row,
                                        const char *b, int64_t b_row, int64_t steps, int rows) {
    const int half = rows / 2;
    const char *lower = a + half * a_row, *const end = a + steps * (int64_t)sizeof(REAL);
    do {
        SIMD_PIN(a);
        SIMD_PIN(lower);
        SIMD_UNROLL for (int64_t step = 0; step < 4; step++) {
            VEC row[TILE_VECTORS];
            SIMD_UNROLL for (int64_t j = 0; j < TILE_VECTORS; j++) {
                SIMD_PIN(b_row);
                row[j] = vec_load(b + step % 2 * b_row + j * SIMD_BYTES);
            }
            SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
                SIMD_PIN(a_row);
                const VEC value =
                    vec_splat(((const REAL *)((i < half ? a : lower) + i % half * a_row))[step]);
                SIMD_UNROLL for (int64_t j = 0; j < TILE_VECTORS; j++) {
                    VEC_ACCUMULATE(sums[i][j], value, row[j]);
                }
            }
            if (step % 2)
                b = address_ahead(b, 2 * b_row);
        }
        a += 4 * sizeof(REAL);
        lower += 4 * sizeof(REAL);
    } while (a != end);
}
#endif

/* A tile of c, summed in registers. In an `edge` tile, the last vector may be partial. */
SIMD_INLINE void NAME(gemm_tile)(const rush_gemm_block *block, const char *a, const char *b,
                                 char *c, int64_t last_lanes, int rows, int vectors, bool edge) {
    const int64_t a_row = block->a_row_stride, a_column = block->a_column_stride;
    const int64_t b_row = block->b_stride;
    VEC sums[NARROW_TILE_ROWS][TILE_VECTORS];
    SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
        SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) sums[i][j] = (VEC){0};
    }
    /* On NEON, compilers hoist unrolled loads and spill the sums. */
    const bool unrolls = !edge && (SIMD_LEVEL == SIMD_AVX512 ||
                                   (SIMD_LEVEL == SIMD_AVX2 && a_column == sizeof(REAL)));
    const int64_t in_fours = unrolls ? block->k & ~(int64_t)3 : 0;
    int64_t left = block->k - in_fours;
    if (!unrolls || left > 0) {
        do {
            NAME(gemm_tile_step)(sums, a, a_row, b, last_lanes, rows, vectors, edge);
            a = address_ahead(a, a_column);
            b = address_ahead(b, b_row);
        } while (--left != 0);
    }
#if SIMD_LEVEL == SIMD_AVX2
    if (in_fours > 0)
        NAME(gemm_quick_steps)(sums, a, a_row, b, b_row, in_fours, rows);
#else
    for (left = in_fours; left > 0; left -= 4) {
        SIMD_UNROLL for (int step = 0; step < 4; step++) {
            NAME(gemm_tile_step)(sums, a, a_row, b, LANES, rows, vectors, false);
            a = address_ahead(a, a_column);
            b = address_ahead(b, b_row);
        }
    }
#endif

    const int64_t c_row = block->c_row_stride;
    if (RUSH_UNLIKELY(factor_bits(&block->alpha) != factor_bits(&(const double){1}))) {
        const VEC alpha = vec_splat((REAL)block->alpha);
        SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
            SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) sums[i][j] *= alpha;
        }
    }
    /* All loads come first: one that follows a masked store nearby would wait for it. */
    if (factor_bits(&block->beta) << 1 != 0) {
        const VEC beta = vec_splat((REAL)block->beta);
        const char *from = c;
        SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
            from += i > 0 ? c_row : 0;
            SIMD_PIN(from);
            SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) {
                const VEC old =
                    NAME(tile_load)(from + j * SIMD_BYTES, edge && j == vectors - 1, last_lanes);
                sums[i][j] = vec_fma(beta, old, sums[i][j]);
            }
        }
    }
    /* Before AVX-512, a masked store takes some twenty cycles on AMD's processors. */
    const bool in_pieces = edge && SIMD_LEVEL != SIMD_AVX512 && last_lanes < LANES;
    char *to = c;
    if (RUSH_UNLIKELY(in_pieces)) {
        VEC ends[NARROW_TILE_ROWS];
        SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
            SIMD_UNROLL for (int64_t j = 0; j < vectors - 1; j++) {
                vec_store(c + i * c_row + j * SIMD_BYTES, sums[i][j]);
            }
            ends[i] = sums[i][vectors - 1];
        }
        NAME(store_row_ends)
        (c + (int64_t)(vectors - 1) * SIMD_BYTES, c_row, ends, rows, last_lanes);
        return;
    }
    SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
        to += i > 0 ? c_row : 0;
        SIMD_PIN(to);
        SIMD_UNROLL for (int64_t j = 0; j < vectors; j++) {
            if (edge && SIMD_LEVEL == SIMD_AVX512 && j == vectors - 1)
                vec_store_first(to + j * SIMD_BYTES, sums[i][j], last_lanes);
            else
                vec_store(to + j * SIMD_BYTES, sums[i][j]);
        }
    }
}

#define EDGE_KERNEL(rows, vectors)                                                                 \
    static SIMD_TARGET void NAME(gemm_tile_##rows##x##vectors)(                                    \
        const rush_gemm_block *block, const char *a, const char *b, char *c, int64_t last_lanes) { \
        NAME(gemm_tile)(block, a, b, c, last_lanes, rows, vectors, true);                          \
    }
#define EDGE_NAME(rows, vectors) NAME(gemm_tile_##rows##x##vectors),
#if TILE_VECTORS == 4
#define EACH_NARROW_WIDTH(action, rows) action(rows, 1) action(rows, 2)
#define EACH_WIDTH(action, rows) EACH_NARROW_WIDTH(action, rows) action(rows, 3) action(rows, 4)
#else
#define EACH_NARROW_WIDTH(action, rows) action(rows, 1)
#define EACH_WIDTH(action, rows) action(rows, 1) action(rows, 2)
#endif

EACH_WIDTH(EDGE_KERNEL, 1)
EACH_WIDTH(EDGE_KERNEL, 2)
EACH_WIDTH(EDGE_KERNEL, 3)
EACH_WIDTH(EDGE_KERNEL, 4)
EACH_WIDTH(EDGE_KERNEL, 6)
#if NARROW_TILE_ROWS == 8
EACH_NARROW_WIDTH(EDGE_KERNEL, 8)
#endif

/* By rows and vectors - 1. */
static const gemm_tile_fn NAME(gemm_edge_tiles)[NARROW_TILE_ROWS + 1][TILE_VECTORS] = {
    [1] = {EACH_WIDTH(EDGE_NAME, 1)},        [2] = {EACH_WIDTH(EDGE_NAME, 2)},
    [3] = {EACH_WIDTH(EDGE_NAME, 3)},        [4] = {EACH_WIDTH(EDGE_NAME, 4)},
    [6] = {EACH_WIDTH(EDGE_NAME, 6)},
#if NARROW_TILE_ROWS == 8
    [8] = {EACH_NARROW_WIDTH(EDGE_NAME, 8)},
#endif
};

/* Whether gemm_full_tiles takes this many rows. On AVX2, where the masks of an edge cost more, it
 * can end in tiles of four. */
static inline bool NAME(gemm_fills_tiles)(int64_t rows) {
    return SIMD_LEVEL == SIMD_AVX2 ? rows >= 4 && rows % 2 == 0 : rows == TILE_ROWS;
}

SIMD_INLINE void NAME(gemm_full_strip)(const rush_gemm_block *block, const char *a, const char *b,
                                       char *c, int rows) {
    for (int64_t left = block->n, asked = 0;;) {
        /* Where b was worth packing, a and c are unlikely to be in the cache. */
        if (rows == TILE_ROWS && block->b_panel_stride != 0) {
            const char *row = c;
            SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
                SIMD_PIN(row);
                SIMD_UNROLL for (int64_t at = TILE_BYTES - 1; at > 0; at -= 64)
                    __builtin_prefetch(row + at);
                row = address_ahead(row, block->c_row_stride);
            }
            const int64_t end = asked + block->a_ahead_bytes;
            for (int64_t at = (asked + 63) & ~(int64_t)63; at < end; at += 64) {
                row = address_ahead(a, rows * block->a_row_stride + at);
                SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
                    SIMD_PIN(row);
                    prefetch_ahead(row, 0);
                    row = address_ahead(row, block->a_row_stride);
                }
            }
            asked = end;
        }
        NAME(gemm_tile)(block, a, b, c, LANES, rows, TILE_VECTORS, false);
        left -= TILE_COLUMNS;
        if (left < TILE_COLUMNS)
            return;
        b += block->b_panel_stride ? block->b_panel_stride : TILE_BYTES;
        c += TILE_BYTES;
    }
}

/* The full tiles of `rows` rows. There is at least one. */
static SIMD_TARGET __attribute__((noinline)) void
NAME(gemm_full_tiles)(const rush_gemm_block *block, const char *a, const char *b, char *c,
                      int64_t rows) {
    for (; SIMD_LEVEL != SIMD_AVX2 || rows == TILE_ROWS || rows > 8; rows -= TILE_ROWS) {
        NAME(gemm_full_strip)(block, a, b, c, TILE_ROWS);
        if (SIMD_LEVEL != SIMD_AVX2 || rows == TILE_ROWS)
            return;
        a += TILE_ROWS * block->a_row_stride;
        c += TILE_ROWS * block->c_row_stride;
    }
    for (;; rows -= 4) {
        NAME(gemm_full_strip)(block, a, b, c, 4);
        if (rows == 4)
            return;
        a += 4 * block->a_row_stride;
        c += 4 * block->c_row_stride;
    }
}

/* Each strip of a stays in the first-level cache while it meets all of b. */
static SIMD_TARGET __attribute__((noinline)) void
NAME(gemm_strips)(const rush_gemm_block *block, const char *a, const char *b, char *c) {
    const int64_t panel_stride = block->b_panel_stride ? block->b_panel_stride : TILE_BYTES;
    const int64_t full_tiles = (int64_t)((uint64_t)block->n / TILE_COLUMNS);
    const int64_t rest = block->n - full_tiles * TILE_COLUMNS;
    const int64_t last_vector = (rest - 1) >> __builtin_ctz(LANES);
    for (int64_t left = block->m;;) {
        const int64_t rows = gemm_strip_rows(left, TILE_ROWS);
        const gemm_tile_fn *edges = NAME(gemm_edge_tiles)[rows];
        if (full_tiles > 0 && NAME(gemm_fills_tiles)(rows))
            NAME(gemm_full_tiles)(block, a, b, c, rows);
        else
            for (int64_t j = 0; j < full_tiles; j++)
                edges[TILE_VECTORS - 1](block, a, b + j * panel_stride, c + j * TILE_BYTES, LANES);
        if (rest > 0)
            edges[last_vector](block, a, b + full_tiles * panel_stride, c + full_tiles * TILE_BYTES,
                               rest - last_vector * LANES);
        left -= rows;
        if (left == 0)
            return;
        a += rows * block->a_row_stride;
        c += rows * block->c_row_stride;
    }
}

/* The same for at most half the width of a tile. */
static __attribute__((noinline)) void
NAME(gemm_narrow_strips)(const rush_gemm_block *block, const char *a, const char *b, char *c) {
    const int64_t last_vector = TILE_VECTORS > 2 && block->n > LANES;
    for (int64_t left = block->m;;) {
        const int64_t rows = gemm_strip_rows(left, NARROW_TILE_ROWS);
        NAME(gemm_edge_tiles)[rows][last_vector](block, a, b, c, block->n - last_vector * LANES);
        left -= rows;
        if (left == 0)
            return;
        a += rows * block->a_row_stride;
        c += rows * block->c_row_stride;
    }
}

/* Small products feel every instruction, so this only jumps to the simplest loop that will do. */
static void NAME(gemm_tiles)(const rush_gemm_block *block, const char *a, const char *b, char *c) {
    const int64_t m = block->m, n = block->n;
    if (n <= LANES && m <= NARROW_TILE_ROWS && NAME(gemm_edge_tiles)[m][0])
        NAME(gemm_edge_tiles)[m][0](block, a, b, c, n);
    else if (n <= TILE_COLUMNS / 2)
        NAME(gemm_narrow_strips)(block, a, b, c);
    else if (n % TILE_COLUMNS == 0 && NAME(gemm_fills_tiles)(m))
        NAME(gemm_full_tiles)(block, a, b, c, m);
    else
        NAME(gemm_strips)(block, a, b, c);
}

#if SIMD_LEVEL != SIMD_PLAIN
/* Adds `rows` rows of b from `top` on, each times its value of a, to `count` vectors of sums. */
SIMD_INLINE void NAME(gemm_row_pass)(const rush_gemm_block *block, const char *a, const char *b,
                                     VEC *sums, int64_t count, int64_t top, int rows) {
    const int64_t b_row = block->b_stride;
    a += top * block->a_column_stride;
    b += top * b_row;
    VEC values[RUSH_GEMM_STREAMS];
    SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
        values[i] = vec_splat(*(const REAL *)(a + i * block->a_column_stride));
    }
    for (int64_t j = 0; j < count; j++, b += SIMD_BYTES) {
        VEC sum = values[0] * vec_load(b);
        SIMD_UNROLL for (int64_t i = 1; i < rows; i++) sum =
            vec_fma(values[i], vec_load(b + i * b_row), sum);
        sums[j] += sum;
    }
}

static SIMD_TARGET void NAME(gemm_row)(const rush_gemm_block *block, const char *a, const char *b,
                                       char *c) {
    const int64_t count = block->n / LANES, rest = block->n % LANES;
    VEC sums[RUSH_GEMM_ROW_BYTES / SIMD_BYTES];
    memset(sums, 0, (size_t)count * sizeof *sums);
    int64_t i = 0;
    for (; i + RUSH_GEMM_STREAMS <= block->k; i += RUSH_GEMM_STREAMS)
        NAME(gemm_row_pass)(block, a, b, sums, count, i, RUSH_GEMM_STREAMS);
    for (; i < block->k; i++)
        NAME(gemm_row_pass)(block, a, b, sums, count, i, 1);
    const VEC alpha = vec_splat((REAL)block->alpha), beta = vec_splat((REAL)block->beta);
    const bool reads_c = block->beta != 0;
    for (int64_t j = 0; j < count; j++, c += SIMD_BYTES)
        vec_store(c, reads_c ? vec_fma(beta, vec_load(c), alpha * sums[j]) : alpha * sums[j]);
    if (rest > 0)
        NAME(gemm_tile_1x1)(block, a, b + count * SIMD_BYTES, c, rest);
}
#endif

/* Adds one vector's worth of terms to each of the rows x columns sums. */
SIMD_INLINE void NAME(gemm_dot_step)(const rush_gemm_block *block, const char *a, const char *b,
                                     VEC *sums, int rows, int columns, int64_t lanes,
                                     bool partial) {
    SIMD_UNROLL for (int64_t j = 0; j < columns; j++) {
        const VEC column = NAME(tile_load)(b + j * block->b_stride, partial, lanes);
        SIMD_UNROLL for (int64_t i = 0; i < rows; i++) {
            const VEC row = NAME(tile_load)(a + i * block->a_row_stride, partial, lanes);
            sums[j * rows + i] = vec_fma(row, column, sums[j * rows + i]);
        }
    }
}

SIMD_INLINE void NAME(gemm_dots)(const rush_gemm_block *block, const char *a, const char *b,
                                 char *c, int rows, int columns) {
    /* With few outputs, several sets of sums hide the latency of an addition. */
    const int64_t outputs = (int64_t)rows * columns, sets = outputs == 1 ? 4 : 8 / outputs;
    VEC sums[8];
    SIMD_UNROLL for (int i = 0; i < 8; i++) sums[i] = (VEC){0};
    int64_t left = block->k;
    for (; left >= sets * LANES; left -= sets * LANES) {
        SIMD_UNROLL for (int64_t set = 0; set < sets; set++) {
            NAME(gemm_dot_step)(block, a, b, sums + set * outputs, rows, columns, LANES, false);
            a += SIMD_BYTES;
            b += SIMD_BYTES;
        }
    }
    for (int64_t done = 0; done < left; done += LANES) {
        const int64_t offset = done * (int64_t)sizeof(REAL), lanes = rush_min64(left - done, LANES);
        NAME(gemm_dot_step)(block, a + offset, b + offset, sums, rows, columns, lanes, true);
    }

    const REAL alpha = (REAL)block->alpha, beta = (REAL)block->beta;
    SIMD_UNROLL for (int64_t i = 0; i < outputs; i++) {
        SIMD_UNROLL for (int64_t set = 1; set < sets; set++) sums[i] += sums[set * outputs + i];
        REAL *to = (REAL *)(c + i % rows * block->c_row_stride + i / rows * block->c_column_stride);
        const REAL value = alpha * vec_sum(sums[i]);
        *to = beta == 0 ? value : value + beta * *to;
    }
}

#define DOT_KERNEL(rows, columns)                                                                  \
    static SIMD_TARGET void NAME(gemm_dots_##rows##x##columns)(                                    \
        const rush_gemm_block *block, const char *a, const char *b, char *c) {                     \
        NAME(gemm_dots)(block, a, b, c, rows, columns);                                            \
    }
DOT_KERNEL(1, 1)
DOT_KERNEL(1, 2)
DOT_KERNEL(4, 1)
DOT_KERNEL(4, 2)

static void NAME(gemm_all_dots)(const rush_gemm_block *block, const char *a, const char *b,
                                char *c) {
    static const rush_gemm_block_fn kernels[2][2] = {{NAME(gemm_dots_1x1), NAME(gemm_dots_1x2)},
                                                     {NAME(gemm_dots_4x1), NAME(gemm_dots_4x2)}};
    for (int64_t row = 0; row < block->m;) {
        const bool four_rows = block->m - row >= RUSH_DOT_ROWS;
        for (int64_t column = 0; column < block->n; column += 2)
            kernels[four_rows][block->n - column > 1](
                block, a + row * block->a_row_stride, b + column * block->b_stride,
                c + row * block->c_row_stride + column / 2 * block->c_pair_stride);
        row += four_rows ? RUSH_DOT_ROWS : 1;
    }
}

static SIMD_TARGET void NAME(gemm_copy_rows)(char *to, int64_t to_stride, const char *from,
                                             int64_t from_stride, int64_t rows, int64_t columns) {
    const int64_t rest = columns % LANES, whole_bytes = (columns - rest) * (int64_t)sizeof(REAL);
    for (int64_t i = 0; i < rows; i++) {
        char *row = to + i * to_stride;
        const char *source = from + i * from_stride;
        for (int64_t at = 0; at < whole_bytes; at += SIMD_BYTES) {
            if (at % 64 == 0)
                prefetch_ahead(source + at, RUSH_COPY_ROWS_AHEAD * from_stride);
            vec_store(row + at, vec_load(source + at));
        }
        if (rest > 0)
            vec_store(row + whole_bytes, vec_load_first(source + whole_bytes, rest));
    }
}

static SIMD_TARGET void NAME(gemm_copy_panels)(char *to, int64_t to_stride, int64_t panel_stride,
                                               const char *from, int64_t from_stride, int64_t rows,
                                               int64_t panels) {
    for (int64_t panel = 0; panel < panels; panel++) {
        for (int64_t i = 0; i < rows; i++) {
            const char *source = from + i * from_stride + panel * TILE_BYTES;
            SIMD_UNROLL for (int64_t at = 0; at < TILE_BYTES; at += SIMD_BYTES) {
                if (at % 64 == 0)
                    prefetch_ahead(source + at, RUSH_COPY_ROWS_AHEAD * from_stride);
                vec_store(to + panel * panel_stride + i * to_stride + at, vec_load(source + at));
            }
        }
    }
}

static SIMD_TARGET void NAME(gemm_add_swapped_rows)(char *block, int64_t row_bytes,
                                                    int64_t pairs_of_rows, const int *signs) {
    /* Flipping bits is never slow, whatever the unused lanes hold. */
    const MASK odd = -(vec_lane_numbers() & 1), sign_bit = (MASK)vec_splat((REAL)-0.0);
    const MASK first =
        sign_bit & (MASK)vec_select(odd, vec_splat((REAL)signs[1]), vec_splat((REAL)signs[0]));
    const MASK second =
        sign_bit & (MASK)vec_select(odd, vec_splat((REAL)signs[3]), vec_splat((REAL)signs[2]));
    for (int64_t i = 0; i < pairs_of_rows; i++, block += 2 * row_bytes) {
        for (int64_t at = 0; at < row_bytes; at += SIMD_BYTES) {
            const VEC v = vec_load(block + at);
            vec_store(block + at, (VEC)((MASK)v ^ first));
            vec_store(block + row_bytes + at, (VEC)((MASK)vec_swap_pairs(v) ^ second));
        }
    }
}

/* An array of one, so that its name is its address. */
static const rush_gemm_kernels NAME(gemm_kernels)[1] = {{
    .lane_shift = __builtin_ctz(LANES),
    .vectors = TILE_VECTORS,
    .tiles = NAME(gemm_tiles),
#if SIMD_LEVEL != SIMD_PLAIN
    .row = NAME(gemm_row),
#endif
    .dots = NAME(gemm_all_dots),
    .copy_rows = NAME(gemm_copy_rows),
    .copy_panels = NAME(gemm_copy_panels),
    .add_swapped_rows = NAME(gemm_add_swapped_rows),
}};

#undef EDGE_KERNEL
#undef EDGE_NAME
#undef EACH_NARROW_WIDTH
#undef EACH_WIDTH
#undef DOT_KERNEL
