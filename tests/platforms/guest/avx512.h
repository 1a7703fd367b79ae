/* Lets a processor with AVX2 run the AVX-512 instance of the kernels: its 64-byte vectors, tiles
 * and masks. Included ahead of each of their files, it gives every AVX-512 intrinsic that they use
 * a stand-in that works lane by lane. One that is missing here is an error of the compiler. */
#ifndef GUEST_AVX512_H
#define GUEST_AVX512_H

#include <immintrin.h>
#include <math.h>

#include "cpu/simd/level.h"

#define target(features) target("avx2,fma,f16c")
/* The kernels' own are hints, and some name a register of 64 bytes. */
#define __asm__(...)
/* The other instances are then unused, and cost no time to compile. */
#undef RUSH_SIMD_VARIANTS
#define RUSH_SIMD_VARIANTS(name)                                                                   \
    { RUSH_JOIN(name, _avx512), RUSH_JOIN(name, _avx512), RUSH_JOIN(name, _avx512) }

#define STAND_IN static inline __attribute__((always_inline, unused, target("")))
#define EACH(vector) for (unsigned i = 0; i < sizeof(vector) / sizeof((vector)[0]); i++)
#define LANEWISE(type, value)                                                                      \
    type out = {0};                                                                                \
    EACH(out) out[i] = value;                                                                      \
    return out

#define REAL_STAND_INS(kind, vector, real, f)                                                      \
    STAND_IN vector stand_in_fmadd_##kind(vector a, vector b, vector c) {                          \
        union {                                                                                    \
            vector whole;                                                                          \
            __typeof__(_mm256_setzero_##kind()) half[2];                                           \
        } x = {a}, y = {b}, z = {c};                                                               \
        z.half[0] = _mm256_fmadd_##kind(x.half[0], y.half[0], z.half[0]);                          \
        z.half[1] = _mm256_fmadd_##kind(x.half[1], y.half[1], z.half[1]);                          \
        return z.whole;                                                                            \
    }                                                                                              \
    static __attribute__((unused, noinline)) void stand_in_move_##kind(void *to, unsigned mask,    \
                                                                       const void *from) {         \
        for (size_t i = 0; i < 64 / sizeof(real); i++)                                             \
            if (mask >> i & 1)                                                                     \
                memcpy((char *)to + i * sizeof(real), (const char *)from + i * sizeof(real),       \
                       sizeof(real));                                                              \
    }                                                                                              \
    STAND_IN vector stand_in_load_##kind(unsigned mask, const void *from) {                        \
        vector out = {0};                                                                          \
        stand_in_move_##kind(&out, mask, from);                                                    \
        return out;                                                                                \
    }                                                                                              \
    STAND_IN void stand_in_store_##kind(void *to, unsigned mask, vector a) {                       \
        stand_in_move_##kind(to, mask, &a);                                                        \
    }                                                                                              \
    STAND_IN vector stand_in_blend_##kind(vector other, unsigned mask, vector a) {                 \
        LANEWISE(vector, mask >> i & 1 ? a[i] : other[i]);                                         \
    }                                                                                              \
    STAND_IN vector stand_in_min_##kind(vector a, vector b) {                                      \
        return (vector)(((a < b) & (__typeof__(a < b))a) | (~(a < b) & (__typeof__(a < b))b));     \
    }                                                                                              \
    STAND_IN vector stand_in_max_##kind(vector a, vector b) {                                      \
        return (vector)(((a > b) & (__typeof__(a > b))a) | (~(a > b) & (__typeof__(a > b))b));     \
    }                                                                                              \
    STAND_IN vector stand_in_sqrt_##kind(vector a) {                                               \
        LANEWISE(vector, sqrt##f(a[i]));                                                           \
    }                                                                                              \
    STAND_IN vector stand_in_scalef_##kind(vector a, vector n) {                                   \
        LANEWISE(vector,                                                                           \
                 isnan(n[i]) ? n[i] : ldexp##f(a[i], (int)fmax(-1e4, fmin(floor(n[i]), 1e4))));    \
    }                                                                                              \
    STAND_IN real stand_in_sum_##kind(vector a) {                                                  \
        for (unsigned half = 32 / sizeof(real); half > 0; half /= 2)                               \
            for (unsigned i = 0; i < half; i++)                                                    \
                a[i] += a[i + half];                                                               \
        return a[0];                                                                               \
    }
REAL_STAND_INS(ps, __m512, float, f)
REAL_STAND_INS(pd, __m512d, double, )

STAND_IN __m512 stand_in_cvtph_ps(__m256i a) {
    LANEWISE(__m512, _cvtsh_ss(((__v16hu)a)[i]));
}
STAND_IN __v16hu stand_in_cvtps_ph(__m512 a) {
    LANEWISE(__v16hu, _cvtss_sh(a[i], _MM_FROUND_TO_NEAREST_INT));
}
STAND_IN __v16si stand_in_cvtepu8_epi32(__m128i a) {
    return __builtin_convertvector((__v16qu)a, __v16si);
}
STAND_IN __m512i stand_in_cvtepu8_epi64(__m128i a) {
    LANEWISE(__m512i, ((__v16qu)a)[i]);
}
STAND_IN __m128i stand_in_cvtepi64_epi8(__m512i a) {
    __v16qu out = {0};
    EACH(a) out[i] = (unsigned char)a[i];
    return (__m128i)out;
}
STAND_IN __mmask8 stand_in_mask(__m512i lanes) {
    unsigned mask = 0;
    EACH(lanes) mask |= (unsigned)(lanes[i] != 0) << i;
    return (__mmask8)mask;
}

/* clang's versions of these are macros too. */
#undef _mm512_cvtps_ph
#undef _mm512_cmp_pd_mask
#undef _mm512_permute_ps
#undef _mm512_permute_pd
#undef _mm512_permutex_pd
#undef _mm512_shuffle_f64x2

/* clang-format off */
#define FIELD_OF(control, place) ((control) >> 2 * (place) & 3)
#define FOUR(first, c) \
    (first) + FIELD_OF(c, 0), (first) + FIELD_OF(c, 1), (first) + FIELD_OF(c, 2), (first) + FIELD_OF(c, 3)
#define PAIR_OF(first, c) (first) + ((c) >> (first) & 1), (first) + ((c) >> ((first) + 1) & 1)
#define QUARTER(first, c, place) (first) + 2 * FIELD_OF(c, place), (first) + 2 * FIELD_OF(c, place) + 1
#define _mm512_permute_ps(a, c) __builtin_shufflevector(a, a, FOUR(0, c), FOUR(4, c), FOUR(8, c), FOUR(12, c))
#define _mm512_permute_pd(a, c) \
    __builtin_shufflevector(a, a, PAIR_OF(0, c), PAIR_OF(2, c), PAIR_OF(4, c), PAIR_OF(6, c))
#define _mm512_permutex_pd(a, c) __builtin_shufflevector(a, a, FOUR(0, c), FOUR(4, c))
#define _mm512_shuffle_f64x2(a, b, c) \
    __builtin_shufflevector(a, b, QUARTER(0, c, 0), QUARTER(0, c, 1), QUARTER(8, c, 2), QUARTER(8, c, 3))
/* clang-format on */

#define _mm512_fmadd_ps stand_in_fmadd_ps
#define _mm512_fmadd_pd stand_in_fmadd_pd
#define _mm512_maskz_loadu_ps stand_in_load_ps
#define _mm512_maskz_loadu_pd stand_in_load_pd
#define _mm512_mask_storeu_ps stand_in_store_ps
#define _mm512_mask_storeu_pd stand_in_store_pd
#define _mm256_mask_storeu_ps(to, mask, a) stand_in_move_ps(to, mask, (__m256[]){a})
#define _mm512_min_ps stand_in_min_ps
#define _mm512_min_pd stand_in_min_pd
#define _mm512_max_ps stand_in_max_ps
#define _mm512_max_pd stand_in_max_pd
#define _mm512_sqrt_ps stand_in_sqrt_ps
#define _mm512_sqrt_pd stand_in_sqrt_pd
#define _mm512_scalef_ps stand_in_scalef_ps
#define _mm512_scalef_pd stand_in_scalef_pd
#define _mm512_reduce_add_ps stand_in_sum_ps
#define _mm512_reduce_add_pd stand_in_sum_pd
#define _mm512_cvtph_ps stand_in_cvtph_ps
#define _mm512_cvtepu8_epi32 stand_in_cvtepu8_epi32
#define _mm512_cvtepu8_epi64 stand_in_cvtepu8_epi64
#define _mm512_cvtepi64_epi8 stand_in_cvtepi64_epi8
#define _mm512_cvtps_ph(a, to_nearest) ((__m256i)stand_in_cvtps_ph(a))
#define _mm512_cvtepi32_epi8(a) ((__m128i) __builtin_convertvector((__v16si)(a), __v16qi))
#define _mm512_cvtepu16_epi32(a) __builtin_convertvector((__v16hu)(a), __v16si)
#define _mm512_cvtps_pd(a) __builtin_convertvector(a, __m512d)
#define _mm512_mul_epu32(a, b) (((__v8du)(a)&UINT32_MAX) * ((__v8du)(b)&UINT32_MAX))
#define _mm512_stream_si512(to, a) (*(__m512i *)(to) = (a))
#define _mm512_test_epi64_mask(a, b) stand_in_mask((a) & (b))
#define _mm512_cmp_pd_mask(a, b, how) stand_in_mask((__m512i)STAND_IN##how(a, b))
#define STAND_IN_CMP_ORD_Q(a, b) (((a) == (a)) & ((b) == (b)))
#define _mm512_mask_min_pd(other, mask, a, b) stand_in_blend_pd(other, mask, stand_in_min_pd(a, b))
#define _mm512_mask_max_pd(other, mask, a, b) stand_in_blend_pd(other, mask, stand_in_max_pd(a, b))

#endif
