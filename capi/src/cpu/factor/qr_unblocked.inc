/* rush_qr_unblocked for one type. Q is formed where the reflectors were, from the last one back. */
static void TYPED(qr_unblocked)(const rush_panel_kernels *kernels, const rush_submatrix *a,
                                double unit, const rush_submatrix *q, const rush_submatrix *r) {
    const int64_t m = a->rows, n = a->columns, k = rush_min64(m, n), stride = a->column_stride;
    SCALAR *const lines = (SCALAR *)a->data, *const upper = (SCALAR *)r->data;
    SCALAR taus[RUSH_QR_UNBLOCKED_ORDER];
    /* Each row of R is multiplied by its own, which keeps the diagonal from being negative. */
    REAL factors[RUSH_QR_UNBLOCKED_ORDER];
    /* A reflector that is applied to nothing is scaled only once, as a column of Q. */
    const int64_t idle = rush_max64(n, q->columns) == k ? k - 1 : -1;
    SCALAR owed = scalar_make(1, 0);
    if (upper)
        memset(upper, 0, (size_t)(r->rows * n) * sizeof *upper);

    for (int64_t j = 0; j < n; j++) {
        SCALAR *column = lines + j * stride;
        for (int64_t i = 0; upper && i < rush_min64(j, k); i++)
            upper[i * n + j] = scalar_scale(column[i], factors[i]);
        if (j >= k)
            continue;
        const int64_t start = rush_vector_start(j, sizeof(SCALAR));
        const REAL beta =
            TYPED(make_line_reflector)(kernels, column, j, m, &taus[j], j == idle ? &owed : NULL);
        factors[j] = (REAL)(beta < 0 ? -unit : unit);
        if (upper)
            upper[j * n + j] = scalar_make(beta * factors[j], 0);
        const SCALAR adjoint = scalar_conj(taus[j]);
        kernels->reflect(&(rush_panel){column + stride + start, stride, n - j - 1, m - start},
                         column + start, &adjoint);
    }
    if (!q->data)
        return;

    for (int64_t j = k; j < q->columns; j++) {
        memset(lines + j * stride, 0, (size_t)stride * sizeof *lines);
        lines[j * stride + j] = scalar_make(1, 0);
    }
    for (int64_t j = k - 1; j >= 0; j--) {
        SCALAR *column = lines + j * stride;
        const int64_t start = rush_vector_start(j, sizeof(SCALAR));
        kernels->reflect(
            &(rush_panel){column + stride + start, stride, q->columns - j - 1, m - start},
            column + start, &taus[j]);
        const REAL sign = factors[j] < 0 ? -1 : 1;
        const SCALAR factor = scalar_scale(taus[j], -sign);
        const SCALAR whole = j == idle ? scalar_mul(factor, owed) : factor;
        kernels->scale(column + start, m - start, &whole);
        column[j] = scalar_add(factor, scalar_make(sign, 0));
    }
    if (m * q->columns > 32) {
        rush_submatrix_copy(*q, (rush_submatrix){a->data, m, q->columns, 1, stride, DTYPE, false},
                            1);
        return;
    }
    SCALAR *to = (SCALAR *)q->data;
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < q->columns; j++)
            *to++ = lines[j * stride + i];
}
