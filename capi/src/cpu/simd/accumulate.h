/* A multiply-add for register tiles, in templates of f32 and f64. */
#ifndef RUSH_CPU_SIMD_ACCUMULATE_H
#define RUSH_CPU_SIMD_ACCUMULATE_H

#include "cpu/simd/vector.h"

/* sum = vec_fma(a, b, sum), in the order written and in the register that `sum` is in. A tile fills
 * the sixteen registers of AVX2, and in an unrolled loop compilers then move and spill its sums. */
#define VEC_ACCUMULATE(sum, a, b) RUSH_JOIN(ACCUMULATE, SIMD_SUFFIX)(sum, a, b)

#define ACCUMULATE_plain(sum, a, b) ((sum) = vec_fma(a, b, sum))
#define ACCUMULATE_neon ACCUMULATE_plain
#define ACCUMULATE_avx512 ACCUMULATE_plain
#define ACCUMULATE_avx2(sum, a, b)                                                                 \
    do {                                                                                           \
        VEC in_place = (sum);                                                                      \
        __asm__ volatile(REAL_TYPED(ACCUMULATE_INSTRUCTION) " {%2, %1, %0|%0, %1, %2}"             \
                         : "+x"(in_place)                                                          \
                         : "x"(a), "x"(b));                                                        \
        (sum) = in_place;                                                                          \
    } while (0)
#define ACCUMULATE_INSTRUCTION_f32 "vfmadd231ps"
#define ACCUMULATE_INSTRUCTION_f64 "vfmadd231pd"

/* Hides what a pointer is, so that the compiler keeps it, and not one for each address made from
 * it. */
#define SIMD_PIN(pointer) __asm__ volatile("" : "+r"(pointer))

#endif
