/* See rows.h. */

SIMD_INLINE VEC row_times_i(VEC v) {
    const BITS even_signs = (BITS)((vec_lane_numbers() & 1) == 0) & (BITS)vec_splat((REAL)-0.0);
    return (VEC)((BITS)vec_swap_pairs(v) ^ even_signs);
}

/* factor * v + sum. */
SIMD_INLINE VEC row_fma(SCALAR factor, VEC v, VEC sum) {
    sum = vec_fma(vec_splat(scalar_re(factor)), v, sum);
#if IS_COMPLEX
    /* The signs go with the factor, which a loop has only one of. */
    sum = vec_fma(row_times_i(vec_splat(scalar_im(factor))), vec_swap_pairs(v), sum);
#endif
    return sum;
}
