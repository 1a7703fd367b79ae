#include <math.h>

#include <rushlight/fft.h>

#include "cpu/fft/fft.h"
#include "cuda/fft.h"
#include "ops/check.h"
#include "ops/copy.h"

enum { FFT_INVERSE = 1, FFT_REAL = 2 };

/* Points `*t` to its crop to `shape`, padded with zeros and made complex as needed. */
static rush_status fit_fft_input(rush_context *ctx, const rush_tensor **t, rush_dtype dtype,
                                 const int64_t *shape) {
    const rush_tensor *given = *t;
    int64_t common[RUSH_MAX_RANK];
    bool crops = false, pads = given->dtype != dtype;
    for (int32_t axis = 0; axis < given->rank; axis++) {
        common[axis] = rush_min64(given->shape[axis], shape[axis]);
        crops |= common[axis] < given->shape[axis];
        pads |= common[axis] < shape[axis];
    }
    if (crops) {
        rush_tensor *cropped;
        RUSH_TRY(
            rush_tensor_new_view(ctx, given, given->rank, common, given->strides, 0, &cropped));
        *t = given = cropped;
    }
    if (!pads)
        return RUSH_OK;

    rush_tensor *padded, *corner;
    RUSH_TRY(rush_tensor_new(ctx, dtype, given->rank, shape, &padded));
    RUSH_TRY(rush_fill_with(ctx, padded, &(rush_element){.c128 = {0, 0}}));
    int64_t strides[RUSH_MAX_RANK];
    for (int32_t axis = 0; axis < given->rank; axis++)
        strides[axis] = padded->strides[axis] * (given->dtype == dtype ? 1 : 2);
    RUSH_TRY(rush_tensor_new_view(ctx, padded, given->rank, common, strides, 0, &corner));
    corner->dtype = given->dtype;
    *t = padded;
    return rush_copy_into(ctx, corner, given);
}

static rush_status run_fft_request(rush_context *ctx, const rush_fft_request *request,
                                   const rush_tensor *t, rush_tensor **out) {
    if (request->axis_count > RUSH_FFT_MAX_AXES) {
        rush_fft_request leading = *request, rest = *request;
        leading.axis_count = RUSH_FFT_MAX_AXES;
        leading.real = false;
        leading.scale = 1;
        rest.axis_count -= RUSH_FFT_MAX_AXES;
        rest.axes += RUSH_FFT_MAX_AXES;
        rest.lengths += RUSH_FFT_MAX_AXES;
        rush_tensor *partial;
        RUSH_TRY(run_fft_request(ctx, request->inverse ? &leading : &rest, t, &partial));
        return run_fft_request(ctx, request->inverse ? &rest : &leading, partial, out);
    }

    int64_t shape[RUSH_MAX_RANK];
    memcpy(shape, t->shape, (size_t)t->rank * sizeof *shape);
    rush_dtype dtype = t->dtype;
    if (request->real) {
        const int32_t last = request->axis_count - 1;
        const int64_t n = request->lengths[last];
        shape[request->axes[last]] = request->inverse ? n : n / 2 + 1;
        dtype = request->inverse ? rush_dtype_real(dtype) : rush_dtype_complex(dtype);
    }
    RUSH_TRY(rush_tensor_new(ctx, dtype, t->rank, shape, out));
    if (t->count == 0)
        return RUSH_OK;
    return RUSH_ON_DEVICE(ctx, rush_cpu_fft(ctx, request, t, *out),
                          rush_cuda_fft(ctx, request, t, *out));
}

/* `axes` are valid and distinct. `given_lengths` may be NULL. */
static rush_status fft_over_axes(rush_context *ctx, int kind, const rush_tensor *t, int32_t count,
                                 const int64_t *given_lengths, const int32_t *axes,
                                 rush_fft_norm norm, rush_tensor **out) {
    if (norm < RUSH_FFT_BACKWARD || norm > RUSH_FFT_FORWARD)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "norm is %d, which is no RUSH_FFT_ constant",
                         norm);
    int64_t lengths[RUSH_MAX_RANK], shape[RUSH_MAX_RANK];
    memcpy(shape, t->shape, (size_t)t->rank * sizeof *shape);
    double points = 1;
    for (int32_t i = 0; i < count; i++) {
        const bool halved = kind == (FFT_REAL | FFT_INVERSE) && i == count - 1;
        int64_t n = given_lengths ? given_lengths[i] : 0;
        if (n < 0)
            return rush_fail(ctx, RUSH_ERR_ARGUMENT, "the length for axis %d is %lld", axes[i],
                             (long long)n);
        if (n == 0)
            n = halved ? 2 * (t->shape[axes[i]] - 1) : t->shape[axes[i]];
        if (n < 1)
            return rush_fail(ctx, RUSH_ERR_SHAPE,
                             "axis %d of t, of shape %s, gives a transform of no points", axes[i],
                             rush_shape_text(t).text);
        lengths[i] = n;
        shape[axes[i]] = halved ? n / 2 + 1 : n;
        points *= (double)n;
    }
    RUSH_TRY(
        fit_fft_input(ctx, &t, kind == FFT_REAL ? t->dtype : rush_dtype_complex(t->dtype), shape));

    rush_fft_request request = {.inverse = kind & FFT_INVERSE,
                                .real = kind & FFT_REAL,
                                .axis_count = count,
                                .axes = axes,
                                .lengths = lengths,
                                .scale = 1};
    if (norm == RUSH_FFT_ORTHO)
        request.scale = 1 / sqrt(points);
    else if (request.inverse == (norm == RUSH_FFT_BACKWARD))
        request.scale = 1 / points;
    return run_fft_request(ctx, &request, t, out);
}

static rush_status check_fft_input(rush_context *ctx, int kind, const rush_tensor *t) {
    return rush_check_input(ctx, t, "t", kind == FFT_REAL ? RUSH_TYPES_F32_F64 : RUSH_TYPES_LINALG);
}

static rush_status fft_one_axis(rush_context *ctx, int kind, const rush_tensor *t, int64_t n,
                                int32_t axis, rush_fft_norm norm, rush_tensor **out) {
    RUSH_TRY(check_fft_input(ctx, kind, t));
    RUSH_TRY(rush_check_axis(ctx, &axis, "axis", t->rank));
    return fft_over_axes(ctx, kind, t, 1, &n, &axis, norm, out);
}

static rush_status fft_many_axes(rush_context *ctx, int kind, const rush_tensor *t,
                                 int32_t length_count, const int64_t *lengths, int32_t axis_count,
                                 const int32_t *given_axes, rush_fft_norm norm, rush_tensor **out) {
    uint32_t mask;
    RUSH_TRY(check_fft_input(ctx, kind, t));
    RUSH_TRY(rush_check_axes(ctx, axis_count, given_axes, t->rank, &mask));
    if (length_count != 0)
        RUSH_REQUIRE(ctx, lengths);
    const int32_t count = given_axes ? axis_count : length_count ? length_count : t->rank;
    if (count < 1 || count > t->rank || (length_count != 0 && length_count != count))
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "cannot transform %d axes of t, of shape %s, with %d lengths", count,
                         rush_shape_text(t).text, length_count);
    int32_t axes[RUSH_MAX_RANK];
    for (int32_t i = 0; i < count; i++) {
        const int32_t axis = given_axes ? given_axes[i] : i - count;
        axes[i] = axis < 0 ? axis + t->rank : axis;
    }
    return fft_over_axes(ctx, kind, t, count, length_count ? lengths : NULL, axes, norm, out);
}

rush_status rush_fft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                     rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, fft_one_axis(ctx, 0, t, n, axis, norm, out));
}

rush_status rush_fftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                      const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                      rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(
        ctx, out, fft_many_axes(ctx, 0, t, length_count, lengths, axis_count, axes, norm, out));
}

rush_status rush_ifft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                      rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, fft_one_axis(ctx, FFT_INVERSE, t, n, axis, norm, out));
}

rush_status rush_ifftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                       const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                       rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(
        ctx, out,
        fft_many_axes(ctx, FFT_INVERSE, t, length_count, lengths, axis_count, axes, norm, out));
}

rush_status rush_rfft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                      rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, fft_one_axis(ctx, FFT_REAL, t, n, axis, norm, out));
}

rush_status rush_rfftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                       const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                       rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(
        ctx, out,
        fft_many_axes(ctx, FFT_REAL, t, length_count, lengths, axis_count, axes, norm, out));
}

rush_status rush_irfft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                       rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, fft_one_axis(ctx, FFT_REAL | FFT_INVERSE, t, n, axis, norm, out));
}

rush_status rush_irfftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                        const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                        rush_fft_norm norm, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out,
                       fft_many_axes(ctx, FFT_REAL | FFT_INVERSE, t, length_count, lengths,
                                     axis_count, axes, norm, out));
}
