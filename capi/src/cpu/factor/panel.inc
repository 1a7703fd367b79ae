/* The kernels of panel.h, for one type and level. */

/* What a line is reduced by. Its divisor is size / turn, and neither overflows as the divisor's
 * reciprocal could. */
typedef struct NAME(line_terms) {
    const SCALAR *weights;
    int64_t step;
    bool conjugate, divides, turns;
    REAL size;
    SCALAR turn;
} NAME(line_terms);

/* The subtraction, for `vectors` vectors from element `at` on. */
SIMD_INLINE void NAME(subtract_from_vectors)(SCALAR *line, const rush_panel *lines,
                                             const NAME(line_terms) * terms, int64_t at,
                                             int vectors) {
    VEC by_re[PANEL_VECTORS], by_im[PANEL_VECTORS];
    SIMD_UNROLL for (int64_t v = 0; v < vectors; v++) {
        by_re[v] = vec_load(line + at + v * ROW_STEP);
        by_im[v] = (VEC){0};
    }
    for (int64_t i = 0; i < lines->count; i++) {
        const SCALAR weight = terms->weights[i * terms->step];
        const SCALAR *other = (const SCALAR *)lines->first + i * lines->stride + at;
        SIMD_UNROLL for (int64_t v = 0; v < vectors; v++) {
            const VEC x = vec_load(other + v * ROW_STEP);
            by_re[v] = vec_fma(-vec_splat(scalar_re(weight)), x, by_re[v]);
            if (IS_COMPLEX)
                by_im[v] = vec_fma(vec_splat(scalar_im(weight)), x, by_im[v]);
        }
    }
    SIMD_UNROLL for (int64_t v = 0; v < vectors; v++) {
        VEC x = by_re[v];
        if (IS_COMPLEX)
            x += row_times_i(terms->conjugate ? by_im[v] : -by_im[v]);
        if (IS_COMPLEX && terms->turns)
            x = row_fma(terms->turn, x, (VEC){0});
        vec_store(line + at + v * ROW_STEP, terms->divides ? x / terms->size : x);
    }
}

static SIMD_TARGET void NAME(subtract_lines)(void *line, const rush_panel *given,
                                             const void *weights, int64_t step, bool conjugate,
                                             const void *divisor) {
    const rush_panel lines = *given;
    const SCALAR by = divisor ? *(const SCALAR *)divisor : scalar_make(1, 0);
    const REAL re = scalar_re(by), im = scalar_im(by);
    NAME(line_terms) terms = {weights, step, conjugate, divisor != NULL, im != 0, re, by};
    if (terms.turns) {
        terms.size = REAL_MATH(fabs)(im) > REAL_MATH(fabs)(re) ? im : re;
        terms.turn = scalar_div(scalar_make(1, 0), scalar_make(re / terms.size, im / terms.size));
    }
    int64_t at = 0;
    for (; lines.length - at > (PANEL_VECTORS - 1) * ROW_STEP; at += PANEL_VECTORS * ROW_STEP)
        NAME(subtract_from_vectors)(line, &lines, &terms, at, PANEL_VECTORS);
    if (lines.length - at > 2 * ROW_STEP)
        NAME(subtract_from_vectors)(line, &lines, &terms, at, 3);
    else if (lines.length - at > ROW_STEP)
        NAME(subtract_from_vectors)(line, &lines, &terms, at, 2);
    else if (lines.length > at)
        NAME(subtract_from_vectors)(line, &lines, &terms, at, 1);
}

/* Adds the products of one vector of `y` with each of `count` lines to a sum of its own. */
SIMD_INLINE void NAME(add_line_products)(const SCALAR *x, int64_t stride, int count,
                                         const SCALAR *y, VEC *same, VEC *crossed) {
    const VEC shared = vec_load(y);
    SIMD_UNROLL for (int64_t i = 0; i < count; i++) {
        const VEC own = vec_load(x + i * stride);
        same[i] = vec_fma(own, shared, same[i]);
        if (IS_COMPLEX)
            crossed[i] = vec_fma(own, vec_swap_pairs(shared), crossed[i]);
    }
}

/* Adds the products of `count` lines, each summed in `sets` parts to hide the latency. */
SIMD_INLINE void NAME(multiply_some_lines)(SCALAR *products, const SCALAR *x, int64_t stride,
                                           int count, int sets, const SCALAR *y, int64_t length) {
    VEC same[2 * PANEL_VECTORS], crossed[2 * PANEL_VECTORS];
    SIMD_UNROLL for (int i = 0; i < sets * count; i++) same[i] = crossed[i] = (VEC){0};
    int64_t at = 0;
    for (; length - at > (sets - 1) * ROW_STEP; at += sets * ROW_STEP) {
        SIMD_UNROLL for (int64_t set = 0; set < sets; set++) {
            const int64_t from = at + set * ROW_STEP, sum = set * count;
            NAME(add_line_products)(x + from, stride, count, y + from, same + sum, crossed + sum);
        }
    }
    for (; sets > 1 && at < length; at += ROW_STEP)
        NAME(add_line_products)(x + at, stride, count, y + at, same, crossed);
    SIMD_UNROLL for (int i = 0; i < count; i++) {
        SIMD_UNROLL for (int set = 1; set < sets; set++) {
            same[i] += same[set * count + i];
            crossed[i] += crossed[set * count + i];
        }
        /* Times i, each pair becomes (-odd, even). */
        const REAL im = IS_COMPLEX ? vec_sum(row_times_i(crossed[i])) : 0;
        products[i] = scalar_add(products[i], scalar_make(vec_sum(same[i]), im));
    }
}

static SIMD_TARGET __attribute__((noinline)) void
NAME(multiply_lines)(void *products, const rush_panel *lines, const void *line) {
    const int64_t stride = lines->stride, count = lines->count;
    SCALAR *to = products;
    for (int64_t i = 0; i < count; i++)
        to[i] = scalar_make(0, 0);
    for (int64_t at = 0; at < lines->length; at += PANEL_RUN * ROW_STEP) {
        const SCALAR *x = (const SCALAR *)lines->first + at, *y = (const SCALAR *)line + at;
        int64_t run = rush_min64(lines->length - at, PANEL_RUN * ROW_STEP);
        /* Knowing its limit, gcc would unroll the loops whole. */
        __asm__("" : "+r"(run));
        int64_t i = 0;
        for (; count - i >= 4; i += 4)
            NAME(multiply_some_lines)(to + i, x + i * stride, stride, 4, 2 - IS_COMPLEX, y, run);
        for (; i < count; i++)
            NAME(multiply_some_lines)(to + i, x + i * stride, stride, 1, 4, y, run);
    }
}

static SIMD_TARGET void NAME(reflect_lines)(const rush_panel *given, const void *v,
                                            const void *tau) {
    const SCALAR by = scalar_scale(*(const SCALAR *)tau, -1), *along = v;
    const int64_t stride = given->stride, length = given->length;
    for (int64_t first = 0; first < given->count; first += PANEL_REFLECTED) {
        SCALAR *line = (SCALAR *)given->first + first * stride, products[PANEL_REFLECTED];
        const int64_t count = rush_min64(given->count - first, PANEL_REFLECTED);
        NAME(multiply_lines)(products, &(rush_panel){line, stride, count, length}, v);
        for (int64_t i = 0; i < count; i++, line += stride) {
            const SCALAR weight = scalar_mul(by, scalar_conj(products[i]));
            _Pragma("GCC unroll 2") for (int64_t at = 0; at < length; at += ROW_STEP)
                vec_store(line + at, row_fma(weight, vec_load(along + at), vec_load(line + at)));
        }
    }
}

static SIMD_TARGET void NAME(scale_line)(void *line, int64_t length, const void *factor) {
    const SCALAR by = *(const SCALAR *)factor;
    _Pragma("GCC unroll 2") for (SCALAR *x = line, *end = x + length; x < end; x += ROW_STEP)
        vec_store(x, row_fma(by, vec_load(x), (VEC){0}));
}

#if !IS_COMPLEX
static SIMD_TARGET void NAME(divide_line)(void *line, int64_t count, double divisor) {
    for (REAL *x = line, *end = x + count; x < end; x += LANES)
        vec_store(x, vec_load(x) / (REAL)divisor);
}
#endif

static const rush_panel_kernels NAME(panel_kernels)[1] = {
    {NAME(subtract_lines), NAME(multiply_lines), NAME(reflect_lines), NAME(scale_line),
     REAL_NAME(divide_line)}};
