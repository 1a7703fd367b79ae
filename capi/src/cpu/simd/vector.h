/* The vector layer, and the names that templates are written in. See instantiate.h.
 *
 * VEC is a vector of LANES values of REAL; complex numbers lie in it as pairs. C's arithmetic and
 * comparison operators work on it lane by lane, also with a REAL on one side, and v[i] is a lane.
 * A comparison gives a MASK, of signed integers that are 0 or -1. A cast between vector types keeps
 * the bits. The compiler does not fuse a * b + c: write vec_fma. vector.inc describes each
 * function. */
#ifndef RUSH_CPU_SIMD_VECTOR_H
#define RUSH_CPU_SIMD_VECTOR_H

#include "core/numbers.h"
#include "cpu/simd/level.h"

#if defined(RUSH_SIMD_X86)
#include <immintrin.h>
#elif defined(RUSH_SIMD_NEON)
#include <arm_neon.h>
#endif

/* Before version 19, clang-cl leaves out the levels that the command line does not enable. */
#if defined(RUSH_SIMD_X86) && defined(_MSC_VER) && __clang_major__ < 19
/* clang-format off */
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#include <f16cintrin.h>
#include <avx512fintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
/* clang-format on */
#endif

/* On 64-bit Windows gcc aligns its stack to 16 bytes, yet spills wider vectors with moves that need
 * more (its bug 54412). cgo allows no flag for that, so macros of the assembler swap the moves. */
#if defined(__MINGW64__) && defined(__x86_64__) && !defined(__clang__)
#define SWAP_MOVE(aligned, unaligned)                                                              \
    ".macro " aligned " operands:vararg\n" unaligned " \\operands\n.endm\n"
__asm__(SWAP_MOVE("vmovaps", "vmovups") SWAP_MOVE("vmovapd", "vmovupd")
            SWAP_MOVE("vmovdqa", "vmovdqu") SWAP_MOVE("vmovdqa32", "vmovdqu32")
                SWAP_MOVE("vmovdqa64", "vmovdqu64"));
#undef SWAP_MOVE
/* There wide vectors are returned in memory at every level, so no level changes the convention. */
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

#define SIMD_PLAIN 0
#define SIMD_NEON 1
#define SIMD_AVX2 2
#define SIMD_AVX512 3
#define SIMD_BYTES (SIMD_LEVEL == SIMD_AVX512 ? 64 : SIMD_LEVEL == SIMD_AVX2 ? 32 : 16)
#define SIMD_REGISTERS (SIMD_LEVEL == SIMD_AVX512 || SIMD_LEVEL == SIMD_NEON ? 32 : 16)
#define SIMD_INLINE static inline __attribute__((always_inline, unused)) SIMD_TARGET

/* Before a loop of constant length whose vectors should stay in registers. */
#ifdef __clang__
/* Given a count, clang also unrolls an inline function's loops before their lengths are known. */
#define SIMD_UNROLL _Pragma("clang loop unroll(full)")
#else
#define SIMD_UNROLL _Pragma("GCC unroll 32")
#endif

#define TYPED(name) RUSH_JOIN(name, TYPE_SUFFIX)
#define REAL_TYPED(name) RUSH_JOIN(name, REAL_SUFFIX)
#define LEVELED(name) RUSH_JOIN(name, SIMD_SUFFIX)
#define NAME(name) LEVELED(TYPED(name))
#define REAL_NAME(name) LEVELED(REAL_TYPED(name))

#define IS_COMPLEX (DTYPE == RUSH_C64 || DTYPE == RUSH_C128)
#define IS_INTEGER (DTYPE == RUSH_U8 || DTYPE == RUSH_I32 || DTYPE == RUSH_I64)
#define REAL_EPSILON ((REAL)(REAL_BITS == 32 ? FLT_EPSILON : DBL_EPSILON))
#define REAL_MIN ((REAL)(REAL_BITS == 32 ? FLT_MIN : DBL_MIN))
#define REAL_MAX ((REAL)(REAL_BITS == 32 ? FLT_MAX : DBL_MAX))
#define REAL_MATH(function) _Generic((REAL)0, float : function##f, default : (function))

#define scalar_make RUSH_JOIN(TYPED(rush), _make)
#define scalar_re RUSH_JOIN(TYPED(rush), _re)
#define scalar_im RUSH_JOIN(TYPED(rush), _im)
#define scalar_add RUSH_JOIN(TYPED(rush), _add)
#define scalar_sub RUSH_JOIN(TYPED(rush), _sub)
#define scalar_mul RUSH_JOIN(TYPED(rush), _mul)
#define scalar_div RUSH_JOIN(TYPED(rush), _div)
#define scalar_scale RUSH_JOIN(TYPED(rush), _scale)
#define scalar_conj RUSH_JOIN(TYPED(rush), _conj)
#define scalar_abs2 RUSH_JOIN(TYPED(rush), _abs2)
#define scalar_abs RUSH_JOIN(TYPED(rush), _abs)

#define LANES (SIMD_BYTES * 8 / REAL_BITS)
#define VEC REAL_NAME(rush_vec)
#define MASK REAL_NAME(rush_mask)
/* Unsigned lanes, whose arithmetic wraps. */
#define BITS REAL_NAME(rush_bits)

#define vec_load REAL_NAME(rush_vec_load)
#define vec_store REAL_NAME(rush_vec_store)
#define vec_load_first REAL_NAME(rush_vec_load_first)
#define vec_store_first REAL_NAME(rush_vec_store_first)
#define vec_load_bytes REAL_NAME(rush_vec_load_bytes)
#define vec_store_bytes REAL_NAME(rush_vec_store_bytes)
#define vec_splat REAL_NAME(rush_vec_splat)
#define vec_lane_numbers REAL_NAME(rush_vec_lane_numbers)
#define vec_select REAL_NAME(rush_vec_select)
#define vec_any REAL_NAME(rush_vec_any)
#define vec_min REAL_NAME(rush_vec_min)
#define vec_max REAL_NAME(rush_vec_max)
#define vec_is_nan REAL_NAME(rush_vec_is_nan)
#define vec_fma REAL_NAME(rush_vec_fma)
#define vec_sqrt REAL_NAME(rush_vec_sqrt)
#define vec_abs REAL_NAME(rush_vec_abs)
#define vec_copy_sign REAL_NAME(rush_vec_copy_sign)
#define vec_swap_pairs REAL_NAME(rush_vec_swap_pairs)
#define vec_sum REAL_NAME(rush_vec_sum)

/* MinGW's own sin, cos and tan use the x87 unit, which is wrong for large angles. Those of the
 * system's C library are right, and can be reached through its import table. */
#if defined(__MINGW64__) && defined(__x86_64__)
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern double (*__imp_sin)(double), (*__imp_cos)(double), (*__imp_tan)(double);
#define IMPORTED_sin , __imp_sin
#define IMPORTED_cos , __imp_cos
#define IMPORTED_tan , __imp_tan
#define IMPORTED_sinf , rush_imported_sinf
#define IMPORTED_cosf , rush_imported_cosf
#define IMPORTED_tanf , rush_imported_tanf
#define IN_SINGLE_PRECISION(function)                                                              \
    static inline float rush_imported_##function##f(float x) {                                     \
        return (float)__imp_##function(x);                                                         \
    }
IN_SINGLE_PRECISION(sin)
IN_SINGLE_PRECISION(cos)
IN_SINGLE_PRECISION(tan)
#define SECOND_OF(first, second, ...) second
#define IMPORTED_OR(imported, own) SECOND_OF(imported, own, )
#undef REAL_MATH
#define REAL_MATH(function)                                                                        \
    _Generic((REAL)0, float                                                                        \
             : IMPORTED_OR(IMPORTED_##function##f, function##f), default                           \
             : IMPORTED_OR(IMPORTED_##function, function))
#endif

#define RUSH_TEMPLATE "cpu/simd/vector.inc"
#define RUSH_TEMPLATE_TYPES (RUSH_TYPES_INTEGER | RUSH_TYPES_F32_F64)
#include "cpu/simd/instantiate.h"

#endif
