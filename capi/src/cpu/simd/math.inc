/* The maths functions for one type and level: see math.h. Arguments are reduced as in Cody and
 * Waite, "Software Manual for the Elementary Functions" (1980). Limits are applied as
 * vec_min(limit, x), which lets NaN through. */
#define PICK(single, double) ((REAL)(REAL_BITS == 32 ? (single) : (double)))
#define FRACTION_BITS (REAL_BITS == 32 ? 23 : 52)
#define EXPONENT_BIAS (REAL_BITS == 32 ? 127 : 1023)
/* Adding this rounds to a whole number, and leaves that number in the low bits of the sum. */
#define ROUNDER PICK(0x1.8p23, 0x1.8p52)
#define TERMS(name) REAL_TYPED(rush_##name##_terms)
#define POLYNOMIAL(name, x) NAME(rush_vec_horner)(x, TERMS(name), RUSH_LENGTH(TERMS(name)))

/* Horner's rule in x^2 over pairs of terms, which halves the chain of dependent steps. */
SIMD_INLINE VEC NAME(rush_vec_horner)(VEC x, const REAL *terms, int count) {
    VEC sum =
        count % 2 ? vec_splat(terms[0]) : vec_fma(vec_splat(terms[0]), x, vec_splat(terms[1]));
    SIMD_UNROLL
    for (int i = 2 - count % 2; i < count; i += 2)
        sum = vec_fma(sum, x * x, vec_fma(vec_splat(terms[i]), x, vec_splat(terms[i + 1])));
    return sum;
}

SIMD_INLINE VEC vec_round(VEC x) {
    const REAL all_whole = 1 / REAL_EPSILON;
    const VEC size = vec_abs(x);
    return vec_copy_sign(vec_select(size < all_whole, (size + all_whole) - all_whole, size), x);
}

SIMD_INLINE VEC vec_floor(VEC x) {
    const VEC nearest = vec_round(x);
    return vec_select(nearest > x, nearest - 1, nearest);
}

/* Writes x as n log(2) + r, with a whole n, and gives exp(r) - 1. */
SIMD_INLINE VEC NAME(rush_vec_reduce_exp)(VEC x, VEC *n) {
    *n = vec_fma(x, vec_splat((REAL)1.4426950408889634), vec_splat(ROUNDER)) - ROUNDER;
    VEC r = vec_fma(*n, vec_splat(-TERMS(ln2)[0]), x);
    r = vec_fma(*n, vec_splat(-TERMS(ln2)[1]), r);
    return vec_fma(r * r, POLYNOMIAL(exp, r), r);
}

/* For a whole n that gives a normal number. */
SIMD_INLINE VEC NAME(rush_vec_two_to)(VEC n) {
    return (VEC)((BITS)(n + (ROUNDER + EXPONENT_BIAS)) << FRACTION_BITS);
}

/* For an x that is not far past overflow. */
SIMD_INLINE VEC NAME(rush_vec_bounded_exp)(VEC x) {
    VEC n;
    const VEC excess = NAME(rush_vec_reduce_exp)(vec_max(vec_splat(PICK(-104, -746)), x), &n);
#if SIMD_LEVEL == SIMD_AVX512 && REAL_BITS == 32
    return _mm512_scalef_ps(excess + 1, n);
#elif SIMD_LEVEL == SIMD_AVX512
    return _mm512_scalef_pd(excess + 1, n);
#else
    /* 2^n may be out of range, so it is applied as two factors, each with half the exponent. */
    const BITS biased = (BITS)(n + (ROUNDER + 2 * EXPONENT_BIAS)), half = biased >> 1;
    const VEC first = (VEC)(half << FRACTION_BITS);
    return vec_fma(excess, first, first) * (VEC)((biased - half) << FRACTION_BITS);
#endif
}

SIMD_INLINE VEC vec_exp(VEC x) {
    return NAME(rush_vec_bounded_exp)(vec_min(vec_splat(PICK(89, 710)), x));
}

SIMD_INLINE VEC vec_expm1(VEC x) {
    VEC n;
    const VEC limited = vec_max(vec_splat(-40), vec_min(vec_splat(PICK(89, 710)), x));
    const VEC excess = NAME(rush_vec_reduce_exp)(limited, &n);
    /* Half the result first, since 2^n itself may overflow. */
    const VEC scale = NAME(rush_vec_two_to)(n - 1);
    const VEC half = vec_fma(scale, excess, scale - (REAL)0.5);
    return vec_select(vec_abs(x) < REAL_EPSILON / 4, x, half + half);
}

SIMD_INLINE VEC vec_tanh(VEC x) {
    VEC n;
    const VEC excess = NAME(rush_vec_reduce_exp)(vec_min(vec_splat(40), 2 * vec_abs(x)), &n);
    const VEC scale = NAME(rush_vec_two_to)(n);
    return vec_copy_sign(vec_fma(scale, excess, scale - 1) / vec_fma(scale, excess, scale + 1), x);
}

/* 1 / (1 + exp(-x)), with both sides of the fraction scaled down, so that the exponential is finite
 * even where the result is subnormal. */
SIMD_INLINE VEC vec_sigmoid(VEC x) {
    VEC n;
    const VEC limited = vec_max(vec_splat(PICK(-104, -746)), vec_min(vec_splat(40), x));
    const VEC excess = NAME(rush_vec_reduce_exp)(-limited, &n);
    const VEC one = vec_splat((REAL)0x1p-64);
    const VEC scale = (VEC)((BITS)(n + (ROUNDER + EXPONENT_BIAS - 64)) << FRACTION_BITS);
    return one / vec_fma(excess, scale, scale + one);
}

SIMD_INLINE VEC vec_log(VEC x) {
    /* x = 2^n (1 + f), with 1 + f from sqrt(1/2) to sqrt(2). */
    const MASK subnormal = x < REAL_MIN;
    const BITS normal = (BITS)vec_select(subnormal, x * (1 / REAL_EPSILON), x);
    const BITS one = (BITS)vec_splat(1), root = (BITS)vec_splat((REAL)0.7071067811865476);
    const BITS biased = (normal + (one - root)) >> FRACTION_BITS;
    const VEC f = (VEC)(normal + one - (biased << FRACTION_BITS)) - 1;
    const VEC n = (VEC)(biased + (BITS)vec_splat(ROUNDER)) -
                  vec_select(subnormal, vec_splat(ROUNDER + EXPONENT_BIAS + FRACTION_BITS),
                             vec_splat(ROUNDER + EXPONENT_BIAS));
    /* log(1 + f) = 2 atanh(s), and 2 s = f - s f, so the exact f can lead the sum. */
    const VEC s = f / (f + 2), z = s * s;
    const VEC rest = vec_fma(s, vec_fma(z, POLYNOMIAL(log, z), -f), n * TERMS(ln2)[1]);
    const VEC value = vec_fma(n, vec_splat(TERMS(ln2)[0]), f + rest);
    const VEC special = vec_select(x == 0, vec_splat(-INFINITY), (VEC)((MASK)x | (x < 0)));
    return vec_select((x > 0) & (x <= REAL_MAX), value, special);
}

SIMD_INLINE VEC vec_log1p(VEC x) {
    /* The first-order term for what rounding took from 1 + x. It is NaN where log is infinite. */
    const VEC sum = x + 1, correction = (x - (sum - 1)) / sum;
    const VEC value = vec_log(sum) + (VEC)((MASK)correction & ~vec_is_nan(correction));
    return vec_copy_sign(value, x);
}

/* Replaces the lanes of `known` that are in `wanted`. */
static __attribute__((noinline, unused)) SIMD_TARGET VEC
NAME(rush_vec_sin_or_cos_by_libm)(VEC x, MASK cosine, MASK wanted, VEC known) {
    for (int lane = 0; lane < LANES; lane++)
        if (wanted[lane])
            known[lane] = cosine[lane] ? REAL_MATH(cos)(x[lane]) : REAL_MATH(sin)(x[lane]);
    return known;
}

SIMD_INLINE VEC vec_sin_or_cos(VEC x, MASK cosine) {
#if SIMD_LEVEL == SIMD_PLAIN
    /* The reduction below is exact only with a fused multiply-add. */
    return NAME(rush_vec_sin_or_cos_by_libm)(x, cosine, ~(MASK){0}, x);
#else
    const VEC size = vec_abs(x);
    const VEC rounded = vec_fma(size, vec_splat((REAL)0.6366197723675814), vec_splat(ROUNDER));
    VEC r = size;
    SIMD_UNROLL
    for (int i = 0; i < RUSH_LENGTH(TERMS(half_pi)); i++)
        r = vec_fma(rounded - ROUNDER, vec_splat(-TERMS(half_pi)[i]), r);
    const VEC z = r * r, sine_of_r = vec_fma(r * z, POLYNOMIAL(sin, z), r);
    const VEC cosine_of_r = vec_fma(z, POLYNOMIAL(cos, z), vec_splat(1));

    /* A cosine is the sine of one quadrant later, and does not take the sign of x. */
    const BITS quadrant = (BITS)rounded - (BITS)cosine;
    const BITS sign = (quadrant << (REAL_BITS - 2)) ^ ((BITS)x & ~(BITS)cosine);
    const VEC chosen = vec_select((quadrant & 1) == 0, sine_of_r, cosine_of_r);
    const VEC value = (VEC)((BITS)chosen ^ (sign & (BITS)vec_splat((REAL)-0.0)));
    const MASK huge = size > PICK(0x1p18, 0x1p40);
    if (RUSH_UNLIKELY(vec_any(huge)))
        return NAME(rush_vec_sin_or_cos_by_libm)(x, cosine, huge, value);
    return value;
#endif
}

SIMD_INLINE VEC vec_sin(VEC x) {
    return vec_sin_or_cos(x, (MASK){0});
}

SIMD_INLINE VEC vec_cos(VEC x) {
    return vec_sin_or_cos(x, ~(MASK){0});
}

SIMD_INLINE VEC vec_erf(VEC x) {
    const VEC size = vec_min(vec_splat(PICK(4, 6)), vec_abs(x));
    VEC value = vec_fma(size, POLYNOMIAL(erf, size * size), size);
    if (vec_any(size > 1)) {
        VEC n;
        const VEC excess = NAME(rush_vec_reduce_exp)(POLYNOMIAL(erfc, size - 1), &n);
        const VEC scale = NAME(rush_vec_two_to)(n);
        value = vec_select(size > 1, 1 - vec_fma(scale, excess, scale), value);
    }
    return vec_copy_sign(value, x);
}

SIMD_INLINE VEC vec_normal_cdf(VEC x) {
    const REAL last = PICK(5.5, 8.5);
    const VEC size = vec_min(vec_splat(last), vec_abs(x));
    VEC n;
    const VEC excess = NAME(rush_vec_reduce_exp)(size * POLYNOMIAL(normal, size), &n);
    const VEC scale = NAME(rush_vec_two_to)(n - 1);
    const VEC tail = (VEC)((MASK)vec_fma(scale, excess, scale) & (size != last));
    return vec_select(x > 0, 1 - tail, tail);
}

#undef PICK
#undef FRACTION_BITS
#undef EXPONENT_BIAS
#undef ROUNDER
#undef TERMS
#undef POLYNOMIAL
