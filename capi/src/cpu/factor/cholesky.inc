/* The unblocked Cholesky factorizations, for one type. */

/* On scalars, from `a` to the dense `triangle`. */
static __attribute__((flatten)) int64_t TYPED(cholesky_of_scalars)(const rush_submatrix *a,
                                                                   bool upper, void *triangle) {
    const int64_t n = a->rows;
    if (!isfinite(TYPED(rush_screen_elements)(triangle, n, a, cholesky_part(upper))))
        return CHOLESKY_NOT_FINITE;
    const int64_t down = upper ? 1 : n, across = upper ? n : 1;
    SCALAR *row = triangle;
    for (int64_t j = 0; j < n; j++, row += down) {
        const int64_t at = j * across;
        REAL pivot = scalar_re(row[at]);
        for (int64_t k = 0; k < at; k += across)
            pivot -= scalar_abs2(row[k]);
        if (!(pivot > 0))
            return j;
        const REAL root = REAL_MATH(sqrt)(pivot);
        row[at] = scalar_make(root, 0);
        /* Two rows at a time; an odd last one is done twice. */
        for (int64_t below = 1; below < n - j; below += 2) {
            SCALAR *x = row + below * down, *y = below + 1 < n - j ? x + down : x;
            SCALAR x_rest = x[at], y_rest = y[at];
            for (int64_t k = 0; k < at; k += across) {
                x_rest = scalar_sub(x_rest, scalar_mul(x[k], scalar_conj(row[k])));
                y_rest = scalar_sub(y_rest, scalar_mul(y[k], scalar_conj(row[k])));
            }
            x[at] = scalar_make(scalar_re(x_rest) / root, scalar_im(x_rest) / root);
            y[at] = scalar_make(scalar_re(y_rest) / root, scalar_im(y_rest) / root);
        }
    }
    return n;
}

/* With vectors, in place, in an upper triangle whose rows are padded lines. */
static int64_t TYPED(cholesky_of_rows)(const rush_panel_kernels *kernels, void *triangle, int64_t n,
                                       int64_t stride) {
    SCALAR *u = triangle;
    for (int64_t i = 0; i < n; i++) {
        /* What this leaves before the diagonal is never used. */
        const int64_t start = rush_vector_start(i, sizeof(SCALAR));
        SCALAR *row = u + i * stride;
        const rush_panel above = {u + start, stride, i, n - start};
        kernels->subtract(row + start, &above, u + i, stride, true, NULL);
        if (!(scalar_re(row[i]) > 0))
            return i;
        const SCALAR root = scalar_make(REAL_MATH(sqrt)(scalar_re(row[i])), 0);
        kernels->divide(row + start, (n - start) * (1 + IS_COMPLEX), scalar_re(root));
        /* The last place of the padding is beyond any vector's reach. */
        row[stride - 1] = root;
    }
    for (int64_t i = 0; i < n; i++) {
        SCALAR *row = u + i * stride;
        const int64_t start = rush_vector_start(i, sizeof(SCALAR));
        memset(row + start, 0, (size_t)(i - start) * sizeof *u);
        row[i] = row[stride - 1];
    }
    return n;
}
