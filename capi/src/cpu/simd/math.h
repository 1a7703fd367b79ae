/* Maths functions on vectors of f32 and f64, for templates: see vector.h.
 *
 * Each is within 4 ulp over the whole range, and treats zeros, subnormals, infinities and NaN as
 * C's function of the same name does. A lane's result does not depend on the other lanes. */
#ifndef RUSH_CPU_SIMD_MATH_H
#define RUSH_CPU_SIMD_MATH_H

#include "cpu/simd/math_constants.h"
#include "cpu/simd/vector.h"

/* To the nearest whole number, and ties to even. */
#define vec_round REAL_NAME(rush_vec_round)
#define vec_floor REAL_NAME(rush_vec_floor)
#define vec_exp REAL_NAME(rush_vec_exp)
#define vec_expm1 REAL_NAME(rush_vec_expm1)
#define vec_log REAL_NAME(rush_vec_log)
#define vec_log1p REAL_NAME(rush_vec_log1p)
#define vec_sin REAL_NAME(rush_vec_sin)
#define vec_cos REAL_NAME(rush_vec_cos)
/* vec_sin_or_cos(x, mask): the cosine in the lanes of the mask, and the sine in the others. */
#define vec_sin_or_cos REAL_NAME(rush_vec_sin_or_cos)
#define vec_tanh REAL_NAME(rush_vec_tanh)
#define vec_sigmoid REAL_NAME(rush_vec_sigmoid)
#define vec_erf REAL_NAME(rush_vec_erf)
/* (1 + erf(x / sqrt(2))) / 2. Its error is within the type's epsilon, not relative to the result.
 */
#define vec_normal_cdf REAL_NAME(rush_vec_normal_cdf)

#define RUSH_TEMPLATE "cpu/simd/math.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_F32_F64
#include "cpu/simd/instantiate.h"

#endif
