/* The unblocked LU, for one type. */

/* Complex pivots are compared by |re| + |im|, as in LAPACK. */
static inline REAL TYPED(pivot_size)(SCALAR x) {
    return REAL_MATH(fabs)(scalar_re(x)) + (IS_COMPLEX ? REAL_MATH(fabs)(scalar_im(x)) : 0);
}

/* x = L⁻¹ x in the first `count` places, where L is unit lower and lies by columns. */
static void TYPED(substitute_unit_lower)(const SCALAR *l, int64_t stride, int64_t count,
                                         SCALAR *x) {
    for (int64_t k = 0; k + 1 < count; k++) {
        const SCALAR known = x[k];
        for (int64_t i = k + 1; i < count; i++)
            x[i] = scalar_sub(x[i], scalar_mul(l[k * stride + i], known));
    }
}

/* Factors a few packed columns. Each gets all that the earlier ones owe it at once. */
static void TYPED(lu_of_panel)(const rush_panel_kernels *kernels, const rush_submatrix *panel,
                               int32_t *pivots) {
    SCALAR *a = (SCALAR *)panel->data;
    const int64_t m = panel->rows, n = panel->columns, stride = panel->column_stride;
    for (int64_t j = 0; j < n; j++) {
        SCALAR *column = a + j * stride;
        TYPED(substitute_unit_lower)(a, stride, j, column);
        if (j > 0)
            kernels->subtract(column + j, &(rush_panel){a + j, stride, j, m - j}, column, 1, false,
                              NULL);

        REAL largest = 0;
        int64_t pivot = j;
        for (int64_t i = j; i < m; i++) {
            const REAL size = TYPED(pivot_size)(column[i]);
            if (RUSH_UNLIKELY(size > largest)) {
                largest = size;
                pivot = i;
            }
        }
        pivots[j] = (int32_t)pivot;
        for (int64_t k = 0; k < n; k++) {
            const SCALAR held = a[k * stride + j];
            a[k * stride + j] = a[k * stride + pivot];
            a[k * stride + pivot] = held;
        }
        kernels->subtract(column + j + 1, &(rush_panel){NULL, 0, 0, m - j - 1}, NULL, 0, false,
                          column + j);
    }
}

/* Solves one small system with one right-hand side, by elimination on scalars: for so few, the
 * set-up of anything else takes longer. Gives the outcome. */
static int32_t TYPED(solve_one_small)(const rush_context *ctx, const rush_submatrix *a,
                                      const rush_submatrix *b, void *out) {
    SCALAR storage[LU_SCALAR_ORDER * LU_SCALAR_ORDER], *rows[LU_SCALAR_ORDER], *x = out;
    const int64_t n = a->rows;
    if (!isfinite(rush_screened_copy(ctx, storage, n, a, RUSH_PART_ALL)))
        return RUSH_ERR_NOT_FINITE;
    for (int64_t i = 0; i < n; i++) {
        rows[i] = storage + i * n;
        x[i] = ((const SCALAR *)b->data)[i * b->row_stride];
    }
    for (int64_t j = 0; j < n; j++) {
        int64_t pivot = j;
        for (int64_t i = j + 1; i < n; i++)
            pivot = TYPED(pivot_size)(rows[i][j]) > TYPED(pivot_size)(rows[pivot][j]) ? i : pivot;
        SCALAR *top = rows[pivot];
        rows[pivot] = rows[j];
        rows[j] = top;
        const SCALAR side = x[pivot];
        x[pivot] = x[j];
        x[j] = side;
        if (TYPED(pivot_size)(top[j]) == 0)
            return rush_outcome(RUSH_ERR_SINGULAR, j);
        for (int64_t i = j + 1; i < n; i++) {
            const SCALAR multiplier = scalar_div(rows[i][j], top[j]);
            x[i] = scalar_sub(x[i], scalar_mul(multiplier, side));
            for (int64_t k = j + 1; k < n; k++)
                rows[i][k] = scalar_sub(rows[i][k], scalar_mul(multiplier, top[k]));
        }
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        SCALAR rest = x[i];
        for (int64_t k = n - 1; k > i; k--)
            rest = scalar_sub(rest, scalar_mul(rows[i][k], x[k]));
        x[i] = scalar_div(rest, rows[i][i]);
    }
    return RUSH_OK;
}
