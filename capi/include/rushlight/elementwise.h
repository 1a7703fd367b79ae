/* Operations on each element, with NumPy's broadcasting and NumPy's results.
 *
 * Each comment ends with the types that the operation takes: integer is u8, i32 and i64; real is
 * f16, bf16, f32 and f64; complex is c64 and c128; number is any of those. Operands have one type,
 * except that f32 mixes with c64 and f64 with c128, giving the complex type. Half types are
 * computed in f32 and rounded once. Integers wrap on overflow.
 *
 * A fault in the data, such as an integer division by zero, fails the call on the CPU. On a GPU the
 * element becomes zero, and the next call that waits for the device fails. */
#ifndef RUSHLIGHT_ELEMENTWISE_H
#define RUSHLIGHT_ELEMENTWISE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** `t` converted to `dtype`, always as a copy. Floating-point results are correctly rounded. From
 * floating point to an integer, the fraction is dropped, values out of range saturate and NaN gives
 * 0. Between integers, values wrap. Anything but zero is true. A complex tensor converts only to
 * complex or bool: see rush_real(). All types. */
RUSH_API rush_status rush_cast(rush_context *ctx, const rush_tensor *t, rush_dtype dtype,
                               rush_tensor **out);

/** a + b. Number. */
RUSH_API rush_status rush_add(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                              rush_tensor **out);

/** a - b. Number. */
RUSH_API rush_status rush_subtract(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                   rush_tensor **out);

/** a * b. Number. */
RUSH_API rush_status rush_multiply(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                   rush_tensor **out);

/** a / b. Real, complex. */
RUSH_API rush_status rush_divide(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                 rush_tensor **out);

/** a / b rounded down. An integer b of 0 is the fault RUSH_ERR_DIVIDE_BY_ZERO. Integer, real. */
RUSH_API rush_status rush_floor_divide(rush_context *ctx, const rush_tensor *a,
                                       const rush_tensor *b, rush_tensor **out);

/** What rush_floor_divide() leaves over, with the sign of b and the same fault. Integer, real. */
RUSH_API rush_status rush_remainder(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                    rush_tensor **out);

/** a to the power b. A negative integer b is the fault RUSH_ERR_ARGUMENT. Number. */
RUSH_API rush_status rush_pow(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                              rush_tensor **out);

/** The smaller of a and b; NaN if either is. Integer, real. */
RUSH_API rush_status rush_minimum(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

/** The larger of a and b; NaN if either is. Integer, real. */
RUSH_API rush_status rush_maximum(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

/** The angle of the point (x = b, y = a), from -pi to pi. Real. */
RUSH_API rush_status rush_atan2(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                rush_tensor **out);

/** Adds `alpha * x`, broadcast, to `y` in place. `x` has the type of `y`, or of its parts. For half
 * types `alpha` is rounded to f32. Number. */
RUSH_API rush_status rush_axpy(rush_context *ctx, rush_tensor *y, const rush_tensor *x,
                               const rush_scalar *alpha);

/** minimum(maximum(t, low), high). Either bound may be NULL, for none. Integer, real. */
RUSH_API rush_status rush_clamp(rush_context *ctx, const rush_tensor *t, const rush_scalar *low,
                                const rush_scalar *high, rush_tensor **out);

/** -t. Number. */
RUSH_API rush_status rush_negative(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The magnitude, which is real for a complex `t`. Number. */
RUSH_API rush_status rush_abs(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** t / abs(t), and 0 for 0. Number. */
RUSH_API rush_status rush_sign(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Rounds down. Integer, real. */
RUSH_API rush_status rush_floor(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Rounds up. Integer, real. */
RUSH_API rush_status rush_ceil(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Rounds to the nearest whole number, and ties to even; each part of a complex one. Number. */
RUSH_API rush_status rush_round(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Rounds toward zero. Integer, real. */
RUSH_API rush_status rush_trunc(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The square root; the principal one of a complex number. Real, complex. */
RUSH_API rush_status rush_sqrt(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** e to the power t. Real, complex. */
RUSH_API rush_status rush_exp(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** exp(t) - 1, accurate near 0. Real, complex. */
RUSH_API rush_status rush_expm1(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The natural logarithm. Real, complex. */
RUSH_API rush_status rush_log(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** log(1 + t), accurate near 0. Real, complex. */
RUSH_API rush_status rush_log1p(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The sine, of radians. Real, complex. */
RUSH_API rush_status rush_sin(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The cosine, of radians. Real, complex. */
RUSH_API rush_status rush_cos(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The hyperbolic tangent. Real, complex. */
RUSH_API rush_status rush_tanh(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** 1 / (1 + exp(-t)). Real, complex. */
RUSH_API rush_status rush_sigmoid(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The error function. Real. */
RUSH_API rush_status rush_erf(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** a + b i. f32, f64. */
RUSH_API rush_status rush_complex(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

/** A copy of the real part. Real, complex. */
RUSH_API rush_status rush_real(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** A copy of the imaginary part; zeros for a real `t`. Real, complex. */
RUSH_API rush_status rush_imag(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** The complex conjugate; a copy of any other number. Number. */
RUSH_API rush_status rush_conj(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** atan2(imag(t), real(t)). Real, complex. */
RUSH_API rush_status rush_angle(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** a == b, as bool. Bool, number. */
RUSH_API rush_status rush_equal(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                rush_tensor **out);

/** a != b, as bool. Bool, number. */
RUSH_API rush_status rush_not_equal(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                    rush_tensor **out);

/** a < b, as bool. Bool, integer, real. */
RUSH_API rush_status rush_less(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                               rush_tensor **out);

/** a <= b, as bool. Bool, integer, real. */
RUSH_API rush_status rush_less_equal(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                     rush_tensor **out);

/** a > b, as bool. Bool, integer, real. */
RUSH_API rush_status rush_greater(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

/** a >= b, as bool. Bool, integer, real. */
RUSH_API rush_status rush_greater_equal(rush_context *ctx, const rush_tensor *a,
                                        const rush_tensor *b, rush_tensor **out);

/** Whether the value, or either part, is NaN. Number. */
RUSH_API rush_status rush_isnan(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Whether the value, or either part, is infinite. Number. */
RUSH_API rush_status rush_isinf(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Whether the value is neither NaN nor infinite. Number. */
RUSH_API rush_status rush_isfinite(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** Whether both are true. Bool. */
RUSH_API rush_status rush_logical_and(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                      rush_tensor **out);

/** Whether either is true. Bool. */
RUSH_API rush_status rush_logical_or(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                     rush_tensor **out);

/** Whether exactly one is true. Bool. */
RUSH_API rush_status rush_logical_xor(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                      rush_tensor **out);

/** Whether it is false. Bool. */
RUSH_API rush_status rush_logical_not(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

/** `a` where the bool tensor `condition` is true, and `b` elsewhere. Bool, number. */
RUSH_API rush_status rush_where(rush_context *ctx, const rush_tensor *condition,
                                const rush_tensor *a, const rush_tensor *b, rush_tensor **out);

/** t + scalar. Here and below, the scalar first takes the type of `t`; but in a product or a
 * quotient with a half type it takes f32, as in PyTorch. Number. */
RUSH_API rush_status rush_add_scalar(rush_context *ctx, const rush_tensor *t,
                                     const rush_scalar *scalar, rush_tensor **out);

/** t * scalar. Number. */
RUSH_API rush_status rush_multiply_scalar(rush_context *ctx, const rush_tensor *t,
                                          const rush_scalar *scalar, rush_tensor **out);

/** An operation on two operands, one of which is to be a scalar. */
typedef int32_t rush_binary_operation;

/** Each stands for the function of the same name: RUSH_BINARY_ADD for rush_add(), and so on. */
#define RUSH_BINARY_ADD 1
#define RUSH_BINARY_SUBTRACT 2
#define RUSH_BINARY_MULTIPLY 3
#define RUSH_BINARY_DIVIDE 4
#define RUSH_BINARY_FLOOR_DIVIDE 5
#define RUSH_BINARY_REMAINDER 6
#define RUSH_BINARY_POW 7
#define RUSH_BINARY_MINIMUM 8
#define RUSH_BINARY_MAXIMUM 9
#define RUSH_BINARY_ATAN2 10
#define RUSH_BINARY_EQUAL 11
#define RUSH_BINARY_NOT_EQUAL 12
#define RUSH_BINARY_LESS 13
#define RUSH_BINARY_LESS_EQUAL 14
#define RUSH_BINARY_GREATER 15
#define RUSH_BINARY_GREATER_EQUAL 16

/** operation(t, scalar), such as t / 2. */
RUSH_API rush_status rush_apply_scalar_right(rush_context *ctx, const rush_tensor *t,
                                             rush_binary_operation operation,
                                             const rush_scalar *scalar, rush_tensor **out);

/** operation(scalar, t), such as 2 / t. */
RUSH_API rush_status rush_apply_scalar_left(rush_context *ctx, const rush_tensor *t,
                                            rush_binary_operation operation,
                                            const rush_scalar *scalar, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
