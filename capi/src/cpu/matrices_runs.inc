/* The loops of matrices.c over adjacent real numbers. */

/* The largest magnitude among `count` numbers, or NaN if any is not finite. */
static SIMD_TARGET REAL NAME(largest_in_run)(const REAL *x, int64_t count) {
    VEC largest = {0};
    MASK finite = ~(MASK){0};
    for (int64_t i = 0; i + LANES <= count; i += LANES) {
        const VEC v = vec_abs(vec_load(x + i));
        largest = vec_max(v, largest);
        finite &= v <= REAL_MAX;
    }
    const VEC rest = vec_abs(vec_load_first(x + (count & -LANES), count & (LANES - 1)));
    largest = vec_max(rest, largest);
    finite &= rest <= REAL_MAX;
    REAL result = 0;
    for (int lane = 0; lane < LANES; lane++)
        result = largest[lane] > result ? largest[lane] : result;
    return vec_any(~finite) ? NAN : result;
}

static SIMD_TARGET void NAME(scale_run)(REAL *to, const REAL *from, int64_t count, REAL factor) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(to + i, vec_load(from + i) * factor);
    for (; i < count; i++)
        to[i] = from[i] * factor;
}
