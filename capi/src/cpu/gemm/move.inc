/* The typed parts of move.h. */

/* A real factor must not multiply by its zero imaginary part, which turns infinities into NaN. */
static inline SCALAR TYPED(gemm_times)(SCALAR factor, SCALAR value) {
    return scalar_im(factor) == 0 ? scalar_scale(value, scalar_re(factor))
                                  : scalar_mul(factor, value);
}

static void TYPED(gemm_merge)(const rush_product *p, const char *sums, int64_t row_bytes) {
    const SCALAR alpha = scalar_make((REAL)p->alpha.re, (REAL)p->alpha.im);
    const SCALAR beta = scalar_make((REAL)p->beta.re, (REAL)p->beta.im);
    const bool reads_c = p->beta.re != 0 || p->beta.im != 0;
    /* The inner loop follows c, since the sums are in the cache. */
    const bool by_rows =
        p->m == 1 || (p->n > 1 && rush_abs64(p->c.column_stride) <= rush_abs64(p->c.row_stride));
    const int64_t lines = by_rows ? p->m : p->n, length = by_rows ? p->n : p->m;
    const int64_t c_line = by_rows ? p->c.row_stride : p->c.column_stride;
    const int64_t c_step = by_rows ? p->c.column_stride : p->c.row_stride;
    const int64_t row_stride = row_bytes / (int64_t)sizeof(SCALAR);
    const int64_t sum_line = by_rows ? row_stride : 1, sum_step = by_rows ? 1 : row_stride;
    for (int64_t line = 0; line < lines; line++) {
        const SCALAR *from = (const SCALAR *)sums + line * sum_line;
        SCALAR *to = (SCALAR *)p->c.data + line * c_line;
        for (int64_t i = 0; i < length; i++) {
            const SCALAR value = TYPED(gemm_times)(alpha, from[i * sum_step]);
            to[i * c_step] =
                reads_c ? scalar_add(value, TYPED(gemm_times)(beta, to[i * c_step])) : value;
        }
    }
}

#if IS_COMPLEX
static void TYPED(gemm_join_parts)(const rush_product *p, char *sums, int64_t row_bytes) {
    const REAL a_sign = p->a.conjugate ? -1 : 1, b_sign = p->b.conjugate ? -1 : 1;
    for (int64_t i = 0; i < p->m; i++) {
        SCALAR *by_real = (SCALAR *)(sums + 2 * i * row_bytes);
        const SCALAR *by_imaginary = (const SCALAR *)(sums + (2 * i + 1) * row_bytes);
        for (int64_t j = 0; j < p->n; j++)
            by_real[j] = scalar_make(by_real[j].re - a_sign * b_sign * by_imaginary[j].im,
                                     b_sign * by_real[j].im + a_sign * by_imaginary[j].re);
    }
}
#endif
