/* Arithmetic on one number in each lane: see lanes.h. Conjugating or negating an argument of a
 * product costs nothing. */
typedef struct PACK {
    VEC re;
#if IS_COMPLEX
    VEC im;
#endif
} PACK;

/* A real type drops `im`, and the compiler the work that made it. */
SIMD_INLINE PACK pack_make(VEC re, VEC im) {
#if IS_COMPLEX
    return (PACK){re, im};
#else
    (void)im;
    return (PACK){re};
#endif
}

SIMD_INLINE VEC pack_im(PACK a) {
#if IS_COMPLEX
    return a.im;
#else
    (void)a;
    return (VEC){0};
#endif
}

SIMD_INLINE PACK pack_real(VEC re) {
    return pack_make(re, (VEC){0});
}

SIMD_INLINE PACK pack_splat(SCALAR value) {
    return pack_make(vec_splat(scalar_re(value)), vec_splat(scalar_im(value)));
}

SIMD_INLINE PACK pack_conj(PACK a) {
    return pack_make(a.re, -pack_im(a));
}

SIMD_INLINE PACK pack_negate(PACK a) {
    return pack_make(-a.re, -pack_im(a));
}

SIMD_INLINE PACK pack_add(PACK a, PACK b) {
    return pack_make(a.re + b.re, pack_im(a) + pack_im(b));
}

SIMD_INLINE PACK pack_scale(PACK a, VEC factor) {
    return pack_make(a.re * factor, pack_im(a) * factor);
}

SIMD_INLINE PACK pack_select(MASK mask, PACK if_set, PACK if_clear) {
    return pack_make(vec_select(mask, if_set.re, if_clear.re),
                     vec_select(mask, pack_im(if_set), pack_im(if_clear)));
}

SIMD_INLINE PACK pack_mul(PACK a, PACK b) {
#if IS_COMPLEX
    return (PACK){vec_fma(a.re, b.re, -(a.im * b.im)), vec_fma(a.re, b.im, a.im * b.re)};
#else
    return (PACK){a.re * b.re};
#endif
}

/* a * b + c. */
SIMD_INLINE PACK pack_fma(PACK a, PACK b, PACK c) {
#if IS_COMPLEX
    return (PACK){vec_fma(a.re, b.re, vec_fma(-a.im, b.im, c.re)),
                  vec_fma(a.re, b.im, vec_fma(a.im, b.re, c.im))};
#else
    return (PACK){vec_fma(a.re, b.re, c.re)};
#endif
}

/* sum + |a|^2. */
SIMD_INLINE VEC pack_add_abs2(VEC sum, PACK a) {
#if IS_COMPLEX
    sum = vec_fma(a.im, a.im, sum);
#endif
    return vec_fma(a.re, a.re, sum);
}

/* rush_cpu_scan_matrices, an element at a time. */
typedef struct PACK_SURVEY {
    /* `zero` becomes NaN in a lane that is not finite. */
    VEC largest, zero;
} PACK_SURVEY;

SIMD_INLINE PACK_SURVEY pack_survey_start(void) {
    return (PACK_SURVEY){vec_splat(REAL_MIN), (VEC){0}};
}

SIMD_INLINE void pack_survey_add(PACK_SURVEY *survey, PACK a) {
    survey->largest = vec_max(vec_abs(a.re), survey->largest);
    survey->zero += a.re * 0;
    if (IS_COMPLEX) {
        survey->largest = vec_max(vec_abs(pack_im(a)), survey->largest);
        survey->zero += pack_im(a) * 0;
    }
}

/* Gives the lanes that are not finite, and the scales. A zero matrix gets some valid scale; a bad
 * one's is of no use. */
SIMD_INLINE MASK pack_survey_end(PACK_SURVEY survey, VEC *scale) {
    /* The bias is odd, so an even exponent is stored as an odd number. */
    const BITS lowest = (BITS)vec_splat(REAL_MIN), one = (BITS)vec_splat(1);
    const BITS power = (((BITS)survey.largest & (BITS)vec_splat(INFINITY)) - lowest) | lowest;
    *scale = (VEC)(one + one - power);
    return survey.zero != 0;
}

/* A survey of the `count` elements of `a`. */
SIMD_INLINE MASK pack_scan(const PACK *a, int64_t count, VEC *scale) {
    PACK_SURVEY survey = pack_survey_start();
    for (int64_t i = 0; i < count; i++)
        pack_survey_add(&survey, a[i]);
    return pack_survey_end(survey, scale);
}
