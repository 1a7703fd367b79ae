/* Making reflectors, for one type. */

/* Whether a sum of squares is so near 1 that the vector's products with columns of any size are in
 * range, and that nothing of weight underflowed on the way to it. */
static bool TYPED(is_moderate)(REAL squares) {
    const REAL limit = REAL_BITS == 32 ? (REAL)0x1p32 : (REAL)0x1p64;
    return squares > 1 / limit && squares < limit;
}

/* Divides `x` by a power of two near its largest part, and gives that. */
static double TYPED(normalise_vector)(int64_t length, SCALAR *x, int64_t stride) {
    REAL largest = 0;
    for (int64_t i = 0; i < length; i++) {
        const REAL re = REAL_MATH(fabs)(scalar_re(x[i * stride]));
        const REAL im = REAL_MATH(fabs)(scalar_im(x[i * stride]));
        largest = re > largest ? re : largest;
        largest = im > largest ? im : largest;
    }
    if (largest == 0 || largest > REAL_MAX)
        return 1;
    /* The reciprocal of a subnormal number is out of range. */
    const int exponent = REAL_MATH(ilogb)(largest < REAL_MIN ? REAL_MIN : largest);
    const REAL factor = (REAL)ldexp(1, -exponent);
    for (int64_t i = 0; i < length; i++)
        x[i * stride] = scalar_scale(x[i * stride], factor);
    return ldexp(1, exponent);
}

/* The reflector of a vector with this head and this sum of squares after it. Gives beta, and the
 * `gap` by which to divide the rest of the vector for the rest of v. */
static REAL TYPED(reflector_of)(SCALAR head, REAL tail_squares, SCALAR *tau, SCALAR *gap) {
    if (tail_squares == 0 && scalar_im(head) == 0) {
        *tau = scalar_make(0, 0);
        *gap = scalar_make(1, 0);
        return scalar_re(head);
    }
    const REAL norm = REAL_MATH(sqrt)(scalar_abs2(head) + tail_squares);
    const REAL beta = scalar_re(head) < 0 ? norm : -norm;
    *gap = scalar_sub(head, scalar_make(beta, 0));
    *tau = scalar_make(-scalar_re(*gap) / beta, -scalar_im(*gap) / beta);
    return beta;
}

static REAL TYPED(squares_after_head)(int64_t length, const SCALAR *x, int64_t stride) {
    REAL even = 0, odd = 0;
    int64_t i = 1;
    for (; i + 1 < length; i += 2) {
        odd += scalar_abs2(x[i * stride]);
        even += scalar_abs2(x[(i + 1) * stride]);
    }
    return even + odd + (i < length ? scalar_abs2(x[i * stride]) : 0);
}

static double TYPED(make_one_reflector)(int64_t length, void *vector, int64_t stride, void *tau) {
    SCALAR *x = vector, gap;
    double unit = 1;
    REAL tail_squares = TYPED(squares_after_head)(length, x, stride);
    if (!TYPED(is_moderate)(scalar_abs2(x[0]) + tail_squares)) {
        unit = TYPED(normalise_vector)(length, x, stride);
        tail_squares = TYPED(squares_after_head)(length, x, stride);
    }
    const REAL beta = TYPED(reflector_of)(x[0], tail_squares, tau, &gap);
    const SCALAR factor = scalar_div(scalar_make(1, 0), gap);
    x[0] = scalar_make(1, 0);
    for (int64_t i = 1; i < length; i++)
        x[i * stride] = scalar_mul(x[i * stride], factor);
    return beta * unit;
}

/* Completes column `j` of T, given that it holds the products of the earlier vectors with v_j. */
static void TYPED(extend_t)(SCALAR *t, int64_t stride, int64_t j, SCALAR tau) {
    for (int64_t i = 0; i < j; i++) {
        SCALAR sum = scalar_make(0, 0);
        for (int64_t k = i; k < j; k++)
            sum = scalar_sub(sum, scalar_mul(t[i * stride + k], t[k * stride + j]));
        t[i * stride + j] = scalar_mul(sum, tau);
    }
    t[j * stride + j] = tau;
}

/* Replaces Vᴴ V by T. */
static void TYPED(overlaps_to_t)(const rush_submatrix *t, const void *tau) {
    for (int64_t j = 0; j < t->columns; j++) {
        TYPED(extend_t)((SCALAR *)t->data, t->row_stride, j, ((const SCALAR *)tau)[j]);
        rush_submatrix_zero(rush_part(*t, j, 0, 1, j));
    }
}

/* Reflects a column of a packed panel by the reflectors before it, as one block. */
static void TYPED(reflect_column)(const rush_panel_kernels *kernels, const rush_panel *earlier,
                                  const rush_submatrix *t, SCALAR *column) {
    SCALAR weights[WY_PANEL_WIDTH];
    kernels->multiply(weights, earlier, column);
    for (int64_t i = earlier->count - 1; i >= 0; i--) {
        SCALAR sum = scalar_make(0, 0);
        for (int64_t k = 0; k <= i; k++) {
            const SCALAR entry = ((const SCALAR *)t->data)[k * t->row_stride + i];
            sum = scalar_add(sum, scalar_mul(scalar_conj(entry), weights[k]));
        }
        weights[i] = sum;
    }
    kernels->subtract(column, earlier, weights, 1, false, NULL);
}

/* Turns a padded line into the whole vector of the reflector that clears it after element `j`, and
 * gives beta. If `owed` is not NULL, it gets a factor by which the elements after `j` have yet to
 * be multiplied. */
static REAL TYPED(make_line_reflector)(const rush_panel_kernels *kernels, SCALAR *line, int64_t j,
                                       int64_t length, SCALAR *tau, SCALAR *owed) {
    const int64_t start = rush_vector_start(j, sizeof(SCALAR));
    const rush_panel itself = {line + start, 0, 1, length - start};
    SCALAR head = line[j], squares = scalar_make(0, 0), gap;
    memset(line, 0, (size_t)(j + 1) * sizeof *line);
    if (j + 1 < length)
        kernels->multiply(&squares, &itself, line + start);
    double unit = 1;
    if (!TYPED(is_moderate)(scalar_abs2(head) + scalar_re(squares))) {
        line[j] = head;
        unit = TYPED(normalise_vector)(length - j, line + j, 1);
        head = line[j];
        line[j] = scalar_make(0, 0);
        kernels->multiply(&squares, &itself, line + start);
    }
    const REAL beta = TYPED(reflector_of)(head, scalar_re(squares), tau, &gap);
    const SCALAR factor = scalar_div(scalar_make(1, 0), gap);
    if (owed)
        *owed = factor;
    else
        kernels->scale(line + start, length - start, &factor);
    line[j] = scalar_make(1, 0);
    return (REAL)(beta * unit);
}

/* QR of at most WY_PANEL_WIDTH packed columns, which become V. */
static void TYPED(factor_narrow_panel)(const rush_crew *crew, const rush_submatrix *a,
                                       const rush_submatrix *t, const rush_submatrix *r) {
    const rush_panel_kernels *kernels = rush_panel_kernels_for(crew, DTYPE);
    for (int64_t j = 0; j < a->columns; j++) {
        SCALAR *column = (SCALAR *)a->data + j * a->column_stride,
               *r_column = (SCALAR *)r->data + j;
        const rush_panel earlier = {a->data, a->column_stride, j, a->rows};
        if (j > 0)
            TYPED(reflect_column)(kernels, &earlier, t, column);
        for (int64_t i = 0; i < j; i++)
            r_column[i * r->row_stride] = column[i];
        SCALAR tau, overlaps[WY_PANEL_WIDTH];
        r_column[j * r->row_stride] =
            scalar_make(TYPED(make_line_reflector)(kernels, column, j, a->rows, &tau, NULL), 0);

        kernels->multiply(overlaps, &earlier, column);
        for (int64_t i = 0; i < j; i++)
            ((SCALAR *)t->data)[i * t->row_stride + j] = overlaps[i];
        TYPED(extend_t)((SCALAR *)t->data, t->row_stride, j, tau);
    }
}
