/* The loops of cpu/fold.h for one type and level. The inlined functions are given constants for
 * `fold` and `single`, so that each combination gets a loop of its own. */
#if IS_INTEGER
#define WORD(word) (word).integer
#define HIGHEST INT64_MAX
#define LOWEST INT64_MIN
#else
#define WORD(word) (word).real
#define HIGHEST ((REAL)INFINITY)
#define LOWEST (-HIGHEST)
#endif

typedef float NAME(fold_singles) __attribute__((vector_size(SIMD_BYTES / 2)));

SIMD_INLINE VEC NAME(fold_load)(const char *from, bool single) {
    if (IS_INTEGER || !single)
        return vec_load(from);
#if SIMD_LEVEL == SIMD_AVX512
    return (VEC)_mm512_cvtps_pd(_mm256_loadu_ps((const float *)from));
#elif SIMD_LEVEL == SIMD_AVX2
    return (VEC)_mm256_cvtps_pd(_mm_loadu_ps((const float *)from));
#else
    NAME(fold_singles) narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, VEC);
#endif
}

/* From 1 to LANES elements. */
SIMD_INLINE VEC NAME(fold_load_first)(const char *from, int64_t count, bool single) {
#if LANES == 2
    if (count == LANES)
        return NAME(fold_load)(from, single);
    return (VEC){!IS_INTEGER && single ? (REAL) * (const float *)from : *(const REAL *)from};
#else
    if (IS_INTEGER || !single)
        return vec_load_first(from, count);
    const LEVELED(rush_vec_f32) narrow = LEVELED(rush_vec_load_first_f32)(from, count);
    return NAME(fold_load)((const char *)&narrow, true);
#endif
}

/* Asks for the four vectors that lie `ahead` bytes on. They need not exist. */
SIMD_INLINE void NAME(fold_prefetch)(const char *at, int64_t ahead, bool single) {
    const int bytes = 4 * LANES * (single ? 4 : 8);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the tensor
    const char *wanted = (const char *)((uintptr_t)at + (uintptr_t)ahead);
    SIMD_UNROLL
    for (int line = 0; line < bytes; line += 64)
        __builtin_prefetch(wanted + line);
}

SIMD_INLINE VEC NAME(fold_identity)(rush_fold fold) {
    return vec_splat(fold == RUSH_FOLD_MIN   ? HIGHEST
                     : fold == RUSH_FOLD_MAX ? LOWEST
                                             : (REAL)(fold == RUSH_FOLD_PROD));
}

/* Two partial results as one. */
SIMD_INLINE VEC NAME(fold_join)(rush_fold fold, VEC total, VEC x) {
#if IS_INTEGER
    if (fold == RUSH_FOLD_MIN || fold == RUSH_FOLD_MAX)
        return fold == RUSH_FOLD_MIN ? vec_min(x, total) : vec_max(x, total);
    return (VEC)(fold == RUSH_FOLD_PROD ? (BITS)total * (BITS)x : (BITS)total + (BITS)x);
#else
    if (fold == RUSH_FOLD_MIN || fold == RUSH_FOLD_MAX) {
#if SIMD_LEVEL == SIMD_AVX512
        const __mmask8 numbers = _mm512_cmp_pd_mask(x, x, _CMP_ORD_Q);
        return fold == RUSH_FOLD_MIN ? _mm512_mask_min_pd(x, numbers, x, total)
                                     : _mm512_mask_max_pd(x, numbers, x, total);
#else
        /* These keep a NaN in the total. One in x sets every bit, which is a NaN too. */
        const VEC extreme = fold == RUSH_FOLD_MIN ? vec_min(x, total) : vec_max(x, total);
        return (VEC)((MASK)extreme | vec_is_nan(x));
#endif
    }
    return fold == RUSH_FOLD_PROD ? total * x : total + x;
#endif
}

SIMD_INLINE VEC NAME(fold_step)(rush_fold fold, VEC total, VEC x, VEC center) {
#if IS_INTEGER
    (void)center;
#else
    if (fold == RUSH_FOLD_SQUARES)
        return vec_fma(x - center, x - center, total);
    if (fold == RUSH_FOLD_DEVIATIONS)
        return total + (x - center);
#endif
    return NAME(fold_join)(fold, total, x);
}

SIMD_INLINE REAL NAME(fold_lanes)(rush_fold fold, VEC v) {
#if SIMD_LEVEL == SIMD_AVX512
    v = NAME(fold_join)(fold, v, (VEC)_mm512_shuffle_f64x2((__m512d)v, (__m512d)v, 0x4e));
    v = NAME(fold_join)(fold, v, (VEC)_mm512_permutex_pd((__m512d)v, 0x4e));
#elif SIMD_LEVEL == SIMD_AVX2
    v = NAME(fold_join)(fold, v, (VEC)_mm256_permute4x64_pd((__m256d)v, 0x4e));
#endif
    return NAME(fold_join)(fold, v,
                           (VEC)LEVELED(rush_vec_swap_pairs_f64)((LEVELED(rush_vec_f64))v))[0];
}

SIMD_INLINE void NAME(fold_rows)(rush_fold fold, bool single, rush_slab slab, rush_word *results) {
    const int64_t size = single ? 4 : 8, tail = slab.columns % LANES;
    const VEC identity = NAME(fold_identity)(fold);
    const MASK in_tail = vec_lane_numbers() < tail;
    const bool centered = fold >= RUSH_FOLD_DEVIATIONS;
    const int64_t apart = (slab.spread ? slab.spread : LANES) * size;
    const int64_t advance = (slab.spread ? LANES : 4 * LANES) * size;
    /* The processor follows long runs better by itself. */
    const int64_t ahead = slab.spread ? 0 : FOLD_ROW_AHEAD;
    for (int64_t row = 0; row < slab.rows; row++) {
        const char *at = (const char *)slab.data + row * slab.pitch * size;
        const VEC center = vec_splat(centered && slab.centers ? WORD(slab.centers[row]) : 0);
        VEC total = identity;
        int64_t left = slab.columns;
        while (left >= 4 * LANES) {
            VEC parts[4] = {identity, identity, identity, identity};
            const int64_t steps = rush_min64(left / (4 * LANES), FOLD_STEPS);
            for (int64_t step = 0; step < steps; step++, at += advance) {
                NAME(fold_prefetch)(at, ahead, single);
                SIMD_UNROLL
                for (int i = 0; i < 4; i++)
                    parts[i] = NAME(fold_step)(fold, parts[i],
                                               NAME(fold_load)(at + i * apart, single), center);
            }
            left -= steps * 4 * LANES;
            parts[0] = NAME(fold_join)(fold, parts[0], parts[1]);
            parts[2] = NAME(fold_join)(fold, parts[2], parts[3]);
            total = NAME(fold_join)(fold, total, NAME(fold_join)(fold, parts[0], parts[2]));
        }
        for (; left >= LANES; left -= LANES, at += LANES * size)
            total = NAME(fold_step)(fold, total, NAME(fold_load)(at, single), center);
        if (tail > 0) {
            const VEC x = NAME(fold_load_first)(at, tail, single);
            total = NAME(fold_step)(fold, total,
                                    vec_select(in_tail, x, centered ? center : identity), center);
        }
        WORD(results[row]) = NAME(fold_lanes)(fold, total);
    }
}

SIMD_INLINE void NAME(fold_columns)(rush_fold fold, bool single, rush_slab slab,
                                    rush_word *results) {
    const int64_t size = single ? 4 : 8;
    const VEC identity = NAME(fold_identity)(fold);
    const bool centered = fold >= RUSH_FOLD_DEVIATIONS && slab.centers;
    /* Further along a wide row, and otherwise in the slab that follows. */
    const int64_t ahead = slab.columns * size >= 4 * FOLD_COLUMN_AHEAD
                              ? FOLD_COLUMN_AHEAD
                              : slab.rows * slab.pitch * size;
    int64_t column = 0;
    for (; column + 4 * LANES <= slab.columns; column += 4 * LANES) {
        const char *at = (const char *)slab.data + column * size;
        VEC parts[4] = {identity, identity, identity, identity}, centers[4];
        SIMD_UNROLL
        for (int i = 0; i < 4; i++)
            centers[i] = centered ? vec_load(slab.centers + column + i * LANES) : (VEC){0};
        for (int64_t row = 0; row < slab.rows; row++) {
            NAME(fold_prefetch)(at + row * slab.pitch * size, ahead, single);
            SIMD_UNROLL
            for (int i = 0; i < 4; i++) {
                const VEC x = NAME(fold_load)(at + (row * slab.pitch + i * LANES) * size, single);
                parts[i] = NAME(fold_step)(fold, parts[i], x, centers[i]);
            }
        }
        SIMD_UNROLL
        for (int i = 0; i < 4; i++)
            vec_store(results + column + i * LANES, parts[i]);
    }
    for (; column < slab.columns; column += LANES) {
        const char *at = (const char *)slab.data + column * size;
        const int64_t count = rush_min64(slab.columns - column, LANES);
        const VEC center = centered ? vec_load(slab.centers + column) : (VEC){0};
        VEC total = identity;
        for (int64_t row = 0; row < slab.rows; row++) {
            const VEC x = NAME(fold_load_first)(at + row * slab.pitch * size, count, single);
            total = NAME(fold_step)(fold, total, x, center);
        }
        vec_store(results + column, total);
    }
}

SIMD_INLINE void NAME(fold_constant)(rush_fold fold, const rush_slab *slab, rush_word *results) {
    const bool single = !IS_INTEGER && slab->single;
    if (single && slab->by_rows)
        NAME(fold_rows)(fold, true, *slab, results);
    else if (single)
        NAME(fold_columns)(fold, true, *slab, results);
    else if (slab->by_rows)
        NAME(fold_rows)(fold, false, *slab, results);
    else
        NAME(fold_columns)(fold, false, *slab, results);
}

static SIMD_TARGET void NAME(fold_slab)(rush_fold fold, const rush_slab *slab, rush_word *results) {
    if (fold == RUSH_FOLD_PROD)
        NAME(fold_constant)(RUSH_FOLD_PROD, slab, results);
    else if (fold == RUSH_FOLD_MIN)
        NAME(fold_constant)(RUSH_FOLD_MIN, slab, results);
    else if (fold == RUSH_FOLD_MAX)
        NAME(fold_constant)(RUSH_FOLD_MAX, slab, results);
#if !IS_INTEGER
    else if (fold == RUSH_FOLD_DEVIATIONS)
        NAME(fold_constant)(RUSH_FOLD_DEVIATIONS, slab, results);
    else if (fold == RUSH_FOLD_SQUARES)
        NAME(fold_constant)(RUSH_FOLD_SQUARES, slab, results);
#endif
    else
        NAME(fold_constant)(RUSH_FOLD_SUM, slab, results);
}

SIMD_INLINE VEC NAME(fold_map_one)(rush_map map, VEC x, VEC center, VEC position, double power) {
#if IS_INTEGER
    (void)map;
    (void)power;
    return vec_select(x == center, position, vec_splat(HIGHEST));
#else

    if (map == RUSH_MAP_NONZERO)
        return (VEC)((x != 0) & (MASK)vec_splat(1));
    if (map == RUSH_MAP_POSITION)
        return vec_select((x == center) | vec_is_nan(x), position, vec_splat(HIGHEST));
    if (map == RUSH_MAP_EXP)
        return vec_exp(x - center);
    const VEC size = map == RUSH_MAP_RATIO ? vec_abs(x) / center : vec_abs(x);
    return power == 0 ? size : vec_exp(vec_log(size) * power);
#endif
}

static SIMD_TARGET void NAME(fold_map)(rush_map map, double power, const rush_slab *given,
                                       rush_word *mapped) {
    const rush_slab slab = *given;
    const int64_t size = slab.single ? 4 : 8;
    const int lanes = LANES;
    const REAL row_step = (REAL)(slab.by_rows ? 0 : slab.position_step);
    const REAL column_step = (REAL)slab.position_step - row_step;
    const VEC first_positions =
        __builtin_convertvector(vec_lane_numbers(), VEC) * column_step + (REAL)slab.position;
    for (int64_t row = 0; row < slab.rows; row++, mapped += slab.columns) {
        const char *at = (const char *)slab.data + row * slab.pitch * size;
        VEC center = vec_splat(slab.by_rows && slab.centers ? WORD(slab.centers[row]) : 0);
        VEC position = first_positions + (REAL)row * row_step;
        for (int64_t column = 0; column < slab.columns; column += LANES, at += LANES * size) {
            const int64_t left = slab.columns - column;
            const VEC x = left >= LANES ? NAME(fold_load)(at, slab.single)
                                        : NAME(fold_load_first)(at, left, slab.single);
            if (!slab.by_rows && slab.centers)
                center = vec_load(slab.centers + column);
            vec_store(mapped + column, NAME(fold_map_one)(map, x, center, position, power));
            position += column_step * (REAL)lanes;
        }
    }
}

#if !IS_INTEGER
SIMD_INLINE void NAME(fold_store_singles)(char *to, VEC v, int64_t count) {
    const NAME(fold_singles) narrow = __builtin_convertvector(v, NAME(fold_singles));
    if (count == LANES) {
        memcpy(to, &narrow, sizeof narrow);
        return;
    }
#if SIMD_LEVEL == SIMD_AVX512
    _mm256_mask_storeu_ps(to, (__mmask8)((1U << count) - 1), narrow);
#else
    for (int lane = 0; lane < count; lane++)
        ((float *)to)[lane] = narrow[lane];
#endif
}

/* What a + b lost in becoming `sum`: Knuth's TwoSum (TAOCP volume 2, section 4.2.2). Where the sum
 * is not finite it is taken as 0, so that it never turns an infinity into NaN. */
SIMD_INLINE VEC NAME(fold_error)(VEC a, VEC b, VEC sum) {
    const VEC b_rounded = sum - a, error = (a - (sum - b_rounded)) + (b - b_rounded);
    return (VEC)((MASK)error & (vec_abs(error) < INFINITY));
}
#endif

static SIMD_TARGET void NAME(fold_combine)(rush_fold fold, const rush_word *results, int64_t count,
                                           rush_word *totals, rush_word *errors) {
    for (int64_t i = 0; i < count; i += LANES) {
        const VEC total = vec_load(totals + i), x = vec_load(results + i);
        const VEC joined = NAME(fold_join)(fold, total, x);
        vec_store(totals + i, joined);
#if IS_INTEGER
        (void)errors;
#else
        if (errors)
            vec_store(errors + i, vec_load(errors + i) + NAME(fold_error)(total, x, joined));
#endif
    }
}

static SIMD_TARGET void NAME(fold_scan)(const rush_slab *given, rush_word *totals,
                                        rush_word *errors, void *sums) {
    const rush_slab slab = *given;
    const int64_t size = slab.single ? 4 : 8;
    for (int64_t row = 0; row < slab.rows; row++) {
        for (int64_t column = 0; column < slab.columns; column += LANES) {
            const int64_t offset = (row * slab.pitch + column) * size;
            const int64_t count = rush_min64(slab.columns - column, LANES);
            const char *from = (const char *)slab.data + offset;
            char *to = (char *)sums + offset;
            const VEC before = vec_load(totals + column);
            const VEC x = count == LANES ? NAME(fold_load)(from, slab.single)
                                         : NAME(fold_load_first)(from, count, slab.single);
            VEC sum = NAME(fold_join)(RUSH_FOLD_SUM, before, x);
            vec_store(totals + column, sum);
#if IS_INTEGER
            (void)errors;
#else
            if (slab.single) {
                NAME(fold_store_singles)(to, sum, count);
                continue;
            }
            const VEC error = vec_load(errors + column) + NAME(fold_error)(before, x, sum);
            vec_store(errors + column, error);
            sum += error;
#endif
            if (count == LANES)
                vec_store(to, sum);
            else
                vec_store_first(to, sum, count);
        }
    }
}

static const rush_fold_loops NAME(fold_loops) = {NAME(fold_slab), NAME(fold_map),
                                                 NAME(fold_combine), NAME(fold_scan)};

#undef WORD
#undef HIGHEST
#undef LOWEST
