/* Discrete Fourier transforms of any length, with the conventions of numpy.fft.
 *
 * They take f32, f64, c64 or c128 and keep the precision. The other axes are a batch. A length of 0
 * asks for the default; any other length crops the axis, or pads it with zeros, first. */
#ifndef RUSHLIGHT_FFT_H
#define RUSHLIGHT_FFT_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Which direction of a transform is scaled. */
typedef int32_t rush_fft_norm;

/** The inverse transform is divided by its number of points. NumPy's default. */
#define RUSH_FFT_BACKWARD 0
/** Both directions are divided by the square root of the number of points. */
#define RUSH_FFT_ORTHO 1
/** The forward transform is divided by its number of points. */
#define RUSH_FFT_FORWARD 2

/** out[k] = the sum over j of t[j] exp(-2 pi i j k / n), along `axis`. The default `n` is the size
 * of the axis, which must then be at least 1. The result is complex. */
RUSH_API rush_status rush_fft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                              rush_fft_norm norm, rush_tensor **out);

/** The inverse of rush_fft(), with exp(+2 pi i j k / n). */
RUSH_API rush_status rush_ifft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                               rush_fft_norm norm, rush_tensor **out);

/** The first n / 2 + 1 values of rush_fft() of a real tensor. The rest are their conjugates. */
RUSH_API rush_status rush_rfft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                               rush_fft_norm norm, rush_tensor **out);

/** The inverse of rush_rfft(): `n` real values from n / 2 + 1 complex ones. The default `n` is
 * 2 * (size - 1), so an odd length must be given. The imaginary part of value 0 is ignored, and for
 * an even `n` that of value n / 2. */
RUSH_API rush_status rush_irfft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                                rush_fft_norm norm, rush_tensor **out);

/** rush_fft() along each of one or more distinct `axes`; {-2, -1} gives NumPy's fft2. `lengths` has
 * one `n` an axis, or is NULL with a count of 0 for the defaults. NULL `axes`, with a count of 0,
 * means the last `length_count` axes, or all of them if there are no lengths either. */
RUSH_API rush_status rush_fftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                               const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                               rush_fft_norm norm, rush_tensor **out);

/** The inverse of rush_fftn(). */
RUSH_API rush_status rush_ifftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                                const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                                rush_fft_norm norm, rush_tensor **out);

/** rush_rfft() along the last of `axes`, then rush_fft() along the others. See rush_fftn(). */
RUSH_API rush_status rush_rfftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                                const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                                rush_fft_norm norm, rush_tensor **out);

/** The inverse of rush_rfftn(): rush_ifft() along all of `axes` but the last, then rush_irfft(). */
RUSH_API rush_status rush_irfftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                                 const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                                 rush_fft_norm norm, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
