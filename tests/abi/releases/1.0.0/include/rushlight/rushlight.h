/* Frozen at version 1.0.0, without its comments. DO NOT EDIT. */
#ifndef RUSHLIGHT_RUSHLIGHT_H
#define RUSHLIGHT_RUSHLIGHT_H

#ifndef RUSHLIGHT_AUTOGRAD_H
#define RUSHLIGHT_AUTOGRAD_H

#ifndef RUSHLIGHT_TENSOR_H
#define RUSHLIGHT_TENSOR_H

#ifndef RUSHLIGHT_BASE_H
#define RUSHLIGHT_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define RUSH_API __attribute__((visibility("default")))
#else
#define RUSH_API
#endif

#define RUSH_VERSION_MAJOR 1
#define RUSH_VERSION_MINOR 0
#define RUSH_VERSION_PATCH 0

RUSH_API int32_t rush_version(void);

RUSH_API const char *rush_version_string(void);

typedef int32_t rush_status;

#define RUSH_OK 0
#define RUSH_ERR_ARGUMENT 1
#define RUSH_ERR_SHAPE 2
#define RUSH_ERR_DTYPE 3
#define RUSH_ERR_WRONG_DEVICE 4
#define RUSH_ERR_NO_MEMORY 5
#define RUSH_ERR_NO_DEVICE 6
#define RUSH_ERR_NOT_FINITE 7
#define RUSH_ERR_NO_CONVERGENCE 8
#define RUSH_ERR_SINGULAR 9
#define RUSH_ERR_NOT_POSITIVE_DEFINITE 10
#define RUSH_ERR_READ_ONLY 11
#define RUSH_ERR_INDEX 12
#define RUSH_ERR_DIVIDE_BY_ZERO 13
#define RUSH_ERR_NO_LIBRARY 14
#define RUSH_ERR_DEVICE_FAILURE 15
#define RUSH_ERR_COMPILE 16
#define RUSH_ERR_UNSUPPORTED 17
#define RUSH_ERR_NO_FILE 18
#define RUSH_ERR_IO 19
#define RUSH_ERR_FORMAT 20
#define RUSH_ERR_KEY 21
#define RUSH_ERR_NO_GRADIENT 22
#define RUSH_ERR_OVERWRITTEN 23
#define RUSH_ERR_CALLBACK 24

RUSH_API const char *rush_status_name(rush_status status);

typedef int32_t rush_dtype;

#define RUSH_BOOL 1
#define RUSH_U8 2
#define RUSH_U16 3
#define RUSH_U32 4
#define RUSH_U64 5
#define RUSH_I8 6
#define RUSH_I16 7
#define RUSH_I32 8
#define RUSH_I64 9
#define RUSH_F16 10
#define RUSH_BF16 11
#define RUSH_F32 12
#define RUSH_F64 13
#define RUSH_C64 14
#define RUSH_C128 15

RUSH_API const char *rush_dtype_name(rush_dtype dtype);

RUSH_API size_t rush_dtype_size(rush_dtype dtype);

#define RUSH_MAX_RANK 16

typedef struct rush_scalar {
    int64_t integer;
    double real;
    double imag;
} rush_scalar;

typedef struct rush_context rush_context;

typedef struct rush_tensor rush_tensor;

#ifdef __cplusplus
}
#endif

#endif

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_from_host(rush_context *ctx, rush_dtype dtype, int32_t rank,
                                    const int64_t *shape, const void *data, size_t bytes,
                                    rush_tensor **out);

RUSH_API rush_status rush_to_host(rush_context *ctx, const rush_tensor *t, void *data,
                                  size_t bytes);

RUSH_API rush_status rush_item(rush_context *ctx, const rush_tensor *t, rush_scalar *value);

RUSH_API rush_status rush_transfer(rush_context *ctx, rush_context *from, const rush_tensor *t,
                                   rush_tensor **out);

typedef void (*rush_release_fn)(void *user);

typedef struct rush_wrap_options {
    size_t size;
    const int64_t *strides;
    rush_release_fn release;
    void *release_user;
    int32_t read_only;
    int32_t reserved;
} rush_wrap_options;

RUSH_API rush_status rush_wrap(rush_context *ctx, rush_dtype dtype, int32_t rank,
                               const int64_t *shape, void *data, const rush_wrap_options *options,
                               rush_tensor **out);

RUSH_API rush_tensor *rush_tensor_retain(const rush_tensor *t);

RUSH_API void rush_tensor_release(rush_tensor *t);

RUSH_API rush_dtype rush_tensor_dtype(const rush_tensor *t);

RUSH_API int32_t rush_tensor_rank(const rush_tensor *t);

RUSH_API const int64_t *rush_tensor_shape(const rush_tensor *t);

RUSH_API const int64_t *rush_tensor_strides(const rush_tensor *t);

RUSH_API int64_t rush_tensor_count(const rush_tensor *t);

RUSH_API const char *rush_tensor_device(const rush_tensor *t);

RUSH_API void *rush_tensor_data(const rush_tensor *t);

RUSH_API int32_t rush_tensor_is_contiguous(const rush_tensor *t);

RUSH_API int32_t rush_tensor_is_read_only(const rush_tensor *t);

RUSH_API int32_t rush_tensor_is_unique(const rush_tensor *t);

#ifdef __cplusplus
}
#endif

#endif

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_tape_begin(rush_context *ctx);

RUSH_API rush_status rush_tape_end(rush_context *ctx);

RUSH_API rush_status rush_tape_watch(rush_context *ctx, const rush_tensor *t);

RUSH_API rush_status rush_tape_pause(rush_context *ctx);

RUSH_API rush_status rush_tape_resume(rush_context *ctx);

RUSH_API int32_t rush_tape_is_open(const rush_context *ctx);

RUSH_API int32_t rush_tape_is_recording(const rush_context *ctx);

RUSH_API int32_t rush_tape_tracks(const rush_context *ctx, const rush_tensor *t);

RUSH_API rush_status rush_detach(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

typedef int32_t rush_unconnected;

#define RUSH_UNCONNECTED_ERROR 0
#define RUSH_UNCONNECTED_ZEROS 1
#define RUSH_UNCONNECTED_NULL 2

typedef struct rush_gradients_options {
    size_t size;
    rush_unconnected unconnected;
    int32_t keep;
} rush_gradients_options;

RUSH_API rush_status rush_tape_gradients(rush_context *ctx, const rush_tensor *result,
                                         const rush_tensor *seed, int32_t source_count,
                                         const rush_tensor *const *sources,
                                         const rush_gradients_options *options,
                                         rush_tensor **gradients);

typedef struct rush_custom_call {
    size_t size;
    int32_t input_count;
    int32_t output_count;
    const rush_tensor *const *inputs;
    const rush_tensor *const *outputs;
    const rush_tensor *const *output_gradients;
    const int32_t *needed;
    rush_tensor **results;
} rush_custom_call;

typedef rush_status (*rush_custom_fn)(void *user, rush_context *ctx, const rush_custom_call *call);

typedef struct rush_custom_operation {
    size_t size;
    const char *name;
    rush_custom_fn forward;
    rush_custom_fn backward;
    rush_release_fn release;
    void *user;
} rush_custom_operation;

RUSH_API rush_status rush_custom_apply(rush_context *ctx, const rush_custom_operation *operation,
                                       int32_t input_count, const rush_tensor *const *inputs,
                                       int32_t output_count, rush_tensor **outputs);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_CONTEXT_H
#define RUSHLIGHT_CONTEXT_H

#ifdef __cplusplus
extern "C" {
#endif

typedef void *(*rush_allocate_fn)(void *user, size_t bytes, size_t alignment);

typedef void (*rush_deallocate_fn)(void *user, void *memory, size_t bytes);

typedef struct rush_context_options {
    size_t size;
    size_t memory_limit;
    rush_allocate_fn allocate;
    rush_deallocate_fn deallocate;
    void *allocator_user;
    char *error;
    size_t error_capacity;
    void *stream;
    int32_t adopt_stream;
    int32_t threads;
    int32_t allow_tf32;
    int32_t disable_cache;
} rush_context_options;

RUSH_API rush_status rush_context_new(const char *device, const rush_context_options *options,
                                      rush_context **out);

RUSH_API void rush_context_release(rush_context *ctx);

RUSH_API const char *rush_context_error(const rush_context *ctx);

RUSH_API rush_status rush_context_fail(rush_context *ctx, rush_status status, const char *message);

RUSH_API const char *rush_context_device(const rush_context *ctx);

RUSH_API rush_status rush_synchronize(rush_context *ctx);

typedef struct rush_memory_stats {
    size_t size;
    size_t live_bytes;
    size_t cached_bytes;
    size_t peak_bytes;
    size_t live_tensors;
    size_t system_allocations;
} rush_memory_stats;

RUSH_API rush_status rush_memory_query(rush_context *ctx, rush_memory_stats *stats);

RUSH_API rush_status rush_memory_trim(rush_context *ctx);

RUSH_API rush_status rush_memory_set_limit(rush_context *ctx, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_CONVOLUTION_H
#define RUSHLIGHT_CONVOLUTION_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_conv2d_options {
    size_t size;
    int64_t stride_height;
    int64_t stride_width;
    int64_t padding_height;
    int64_t padding_width;
    int64_t dilation_height;
    int64_t dilation_width;
    int64_t groups;
    int32_t same_padding;
    int32_t reserved;
} rush_conv2d_options;

RUSH_API rush_status rush_conv2d(rush_context *ctx, const rush_tensor *input,
                                 const rush_tensor *weight, const rush_tensor *bias,
                                 const rush_conv2d_options *options, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_COPY_H
#define RUSHLIGHT_COPY_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_contiguous(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_copy(rush_context *ctx, rush_tensor *destination,
                               const rush_tensor *source);

RUSH_API rush_status rush_fill(rush_context *ctx, rush_tensor *destination,
                               const rush_scalar *value);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_CREATION_H
#define RUSHLIGHT_CREATION_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_zeros(rush_context *ctx, rush_dtype dtype, int32_t rank,
                                const int64_t *shape, rush_tensor **out);

RUSH_API rush_status rush_ones(rush_context *ctx, rush_dtype dtype, int32_t rank,
                               const int64_t *shape, rush_tensor **out);

RUSH_API rush_status rush_full(rush_context *ctx, rush_dtype dtype, int32_t rank,
                               const int64_t *shape, const rush_scalar *value, rush_tensor **out);

RUSH_API rush_status rush_eye(rush_context *ctx, rush_dtype dtype, int64_t rows, int64_t columns,
                              int64_t offset, rush_tensor **out);

RUSH_API rush_status rush_arange(rush_context *ctx, rush_dtype dtype, const rush_scalar *start,
                                 const rush_scalar *stop, const rush_scalar *step,
                                 rush_tensor **out);

RUSH_API rush_status rush_linspace(rush_context *ctx, rush_dtype dtype, const rush_scalar *start,
                                   const rush_scalar *stop, int64_t count, int32_t endpoint,
                                   rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_DLPACK_H
#define RUSHLIGHT_DLPACK_H

#ifdef __cplusplus
extern "C" {
#endif

#define RUSH_DLPACK_MAJOR_VERSION 1
#define RUSH_DLPACK_MINOR_VERSION 0

#define RUSH_DLPACK_READ_ONLY 1

typedef int32_t rush_dlpack_device;

#define RUSH_DLPACK_CPU 1
#define RUSH_DLPACK_CUDA 2
#define RUSH_DLPACK_CUDA_HOST 3
#define RUSH_DLPACK_CUDA_MANAGED 13

typedef struct rush_dlpack_tensor {
    void *data;
    rush_dlpack_device device_type;
    int32_t device_id;
    int32_t ndim;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides;
    uint64_t byte_offset;
} rush_dlpack_tensor;

typedef struct rush_dlpack {
    uint32_t major_version;
    uint32_t minor_version;
    void *manager_ctx;
    void (*deleter)(struct rush_dlpack *self);
    uint64_t flags;
    rush_dlpack_tensor dl_tensor;
} rush_dlpack;

typedef struct rush_dlpack_legacy {
    rush_dlpack_tensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct rush_dlpack_legacy *self);
} rush_dlpack_legacy;

typedef struct rush_dlpack_options {
    size_t size;
    void *stream;
    int32_t use_stream;
    int32_t read_only;
} rush_dlpack_options;

RUSH_API rush_status rush_from_dlpack(rush_context *ctx, rush_dlpack *managed,
                                      const rush_dlpack_options *options, rush_tensor **out);

RUSH_API rush_status rush_from_dlpack_legacy(rush_context *ctx, rush_dlpack_legacy *managed,
                                             const rush_dlpack_options *options, rush_tensor **out);

RUSH_API rush_status rush_to_dlpack(rush_context *ctx, const rush_tensor *t,
                                    const rush_dlpack_options *options, rush_dlpack **out);

RUSH_API rush_status rush_to_dlpack_legacy(rush_context *ctx, const rush_tensor *t,
                                           const rush_dlpack_options *options,
                                           rush_dlpack_legacy **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_ELEMENTWISE_H
#define RUSHLIGHT_ELEMENTWISE_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_cast(rush_context *ctx, const rush_tensor *t, rush_dtype dtype,
                               rush_tensor **out);

RUSH_API rush_status rush_add(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                              rush_tensor **out);

RUSH_API rush_status rush_subtract(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                   rush_tensor **out);

RUSH_API rush_status rush_multiply(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                   rush_tensor **out);

RUSH_API rush_status rush_divide(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                 rush_tensor **out);

RUSH_API rush_status rush_floor_divide(rush_context *ctx, const rush_tensor *a,
                                       const rush_tensor *b, rush_tensor **out);

RUSH_API rush_status rush_remainder(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                    rush_tensor **out);

RUSH_API rush_status rush_pow(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                              rush_tensor **out);

RUSH_API rush_status rush_minimum(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

RUSH_API rush_status rush_maximum(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

RUSH_API rush_status rush_atan2(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                rush_tensor **out);

RUSH_API rush_status rush_axpy(rush_context *ctx, rush_tensor *y, const rush_tensor *x,
                               const rush_scalar *alpha);

RUSH_API rush_status rush_clamp(rush_context *ctx, const rush_tensor *t, const rush_scalar *low,
                                const rush_scalar *high, rush_tensor **out);

RUSH_API rush_status rush_negative(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_abs(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_sign(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_floor(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_ceil(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_round(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_trunc(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_sqrt(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_exp(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_expm1(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_log(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_log1p(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_sin(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_cos(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_tanh(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_sigmoid(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_erf(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_complex(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

RUSH_API rush_status rush_real(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_imag(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_conj(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_angle(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_equal(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                rush_tensor **out);

RUSH_API rush_status rush_not_equal(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                    rush_tensor **out);

RUSH_API rush_status rush_less(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                               rush_tensor **out);

RUSH_API rush_status rush_less_equal(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                     rush_tensor **out);

RUSH_API rush_status rush_greater(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_tensor **out);

RUSH_API rush_status rush_greater_equal(rush_context *ctx, const rush_tensor *a,
                                        const rush_tensor *b, rush_tensor **out);

RUSH_API rush_status rush_isnan(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_isinf(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_isfinite(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_logical_and(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                      rush_tensor **out);

RUSH_API rush_status rush_logical_or(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                     rush_tensor **out);

RUSH_API rush_status rush_logical_xor(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                      rush_tensor **out);

RUSH_API rush_status rush_logical_not(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_where(rush_context *ctx, const rush_tensor *condition,
                                const rush_tensor *a, const rush_tensor *b, rush_tensor **out);

RUSH_API rush_status rush_add_scalar(rush_context *ctx, const rush_tensor *t,
                                     const rush_scalar *scalar, rush_tensor **out);

RUSH_API rush_status rush_multiply_scalar(rush_context *ctx, const rush_tensor *t,
                                          const rush_scalar *scalar, rush_tensor **out);

typedef int32_t rush_binary_operation;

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

RUSH_API rush_status rush_apply_scalar_right(rush_context *ctx, const rush_tensor *t,
                                             rush_binary_operation operation,
                                             const rush_scalar *scalar, rush_tensor **out);

RUSH_API rush_status rush_apply_scalar_left(rush_context *ctx, const rush_tensor *t,
                                            rush_binary_operation operation,
                                            const rush_scalar *scalar, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_FACTORIZATIONS_H
#define RUSHLIGHT_FACTORIZATIONS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_qr_options {
    size_t size;
    int32_t full_matrices;
    int32_t reserved;
} rush_qr_options;

RUSH_API rush_status rush_qr(rush_context *ctx, const rush_tensor *a,
                             const rush_qr_options *options, rush_tensor **q, rush_tensor **r,
                             rush_tensor **info);

RUSH_API rush_status rush_cholesky(rush_context *ctx, const rush_tensor *a, int32_t upper,
                                   rush_tensor **factor, rush_tensor **info);

RUSH_API rush_status rush_lu(rush_context *ctx, const rush_tensor *a, rush_tensor **lu,
                             rush_tensor **pivots, rush_tensor **info);

RUSH_API rush_status rush_eigh(rush_context *ctx, const rush_tensor *a, int32_t upper,
                               rush_tensor **values, rush_tensor **vectors, rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_FFT_H
#define RUSHLIGHT_FFT_H

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t rush_fft_norm;

#define RUSH_FFT_BACKWARD 0
#define RUSH_FFT_ORTHO 1
#define RUSH_FFT_FORWARD 2

RUSH_API rush_status rush_fft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                              rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_ifft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                               rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_rfft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                               rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_irfft(rush_context *ctx, const rush_tensor *t, int64_t n, int32_t axis,
                                rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_fftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                               const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                               rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_ifftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                                const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                                rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_rfftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                                const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                                rush_fft_norm norm, rush_tensor **out);

RUSH_API rush_status rush_irfftn(rush_context *ctx, const rush_tensor *t, int32_t length_count,
                                 const int64_t *lengths, int32_t axis_count, const int32_t *axes,
                                 rush_fft_norm norm, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_FILES_H
#define RUSHLIGHT_FILES_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_dict rush_dict;

RUSH_API rush_status rush_dict_new(rush_context *ctx, rush_dict **out);

RUSH_API void rush_dict_release(rush_dict *dict);

RUSH_API rush_status rush_dict_set(rush_context *ctx, rush_dict *dict, const char *name,
                                   const rush_tensor *t);

RUSH_API rush_tensor *rush_dict_get(const rush_dict *dict, const char *name);

RUSH_API int64_t rush_dict_count(const rush_dict *dict);

RUSH_API const char *rush_dict_name(const rush_dict *dict, int64_t index);

RUSH_API rush_tensor *rush_dict_tensor(const rush_dict *dict, int64_t index);

RUSH_API rush_status rush_dict_set_metadata(rush_context *ctx, rush_dict *dict, const char *key,
                                            const char *value);

RUSH_API const char *rush_dict_metadata(const rush_dict *dict, const char *key);

RUSH_API int64_t rush_dict_metadata_count(const rush_dict *dict);

RUSH_API const char *rush_dict_metadata_key(const rush_dict *dict, int64_t index);

typedef struct rush_dict_copy_options {
    size_t size;
    const char *prefix;
    int32_t allow_missing;
    int32_t allow_unexpected;
    int32_t cast;
    int32_t reserved;
} rush_dict_copy_options;

RUSH_API rush_status rush_dict_copy(rush_context *ctx, const rush_dict *destination,
                                    const rush_dict *source, const rush_dict_copy_options *options);

typedef struct rush_load_options {
    size_t size;
    const char *prefix;
    int32_t skip_unsupported;
    int32_t reserved;
} rush_load_options;

RUSH_API rush_status rush_load(rush_context *ctx, const char *path,
                               const rush_load_options *options, rush_dict **out);

RUSH_API rush_status rush_load_memory(rush_context *ctx, const void *data, size_t bytes,
                                      const rush_load_options *options, rush_dict **out);

RUSH_API rush_status rush_load_tensor(rush_context *ctx, const char *path,
                                      const rush_load_options *options, rush_tensor **out);

typedef int32_t rush_file_format;

#define RUSH_FILE_AUTO 0
#define RUSH_FILE_SAFETENSORS 1
#define RUSH_FILE_NPY 2
#define RUSH_FILE_NPZ 3
#define RUSH_FILE_PYTORCH 4

typedef struct rush_save_options {
    size_t size;
    rush_file_format format;
    int32_t compress;
} rush_save_options;

RUSH_API rush_status rush_save(rush_context *ctx, const rush_dict *dict, const char *path,
                               const rush_save_options *options);

RUSH_API rush_status rush_save_memory(rush_context *ctx, const rush_dict *dict,
                                      const rush_save_options *options, void *data, size_t capacity,
                                      size_t *bytes);

RUSH_API rush_status rush_save_tensor(rush_context *ctx, const rush_tensor *t, const char *path,
                                      const rush_save_options *options);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_FORMAT_H
#define RUSHLIGHT_FORMAT_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_format_options {
    size_t size;
    int32_t digits;
    int32_t summarize_above;
} rush_format_options;

RUSH_API rush_status rush_format(rush_context *ctx, const rush_tensor *t,
                                 const rush_format_options *options, char *text, size_t capacity,
                                 size_t *length);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_FORMULA_H
#define RUSHLIGHT_FORMULA_H

#ifdef __cplusplus
extern "C" {
#endif

#define RUSH_FORMULA_MAX_TEXT 16384
#define RUSH_FORMULA_MAX_NAME 63
#define RUSH_FORMULA_MAX_DEPTH 32
#define RUSH_FORMULA_MAX_TENSORS 16
#define RUSH_FORMULA_MAX_CONSTANTS 64
#define RUSH_FORMULA_MAX_TERMS 256

typedef struct rush_formula rush_formula;

RUSH_API rush_status rush_formula_new(rush_context *ctx, const char *text, const char *inputs,
                                      const char *parameters, const char *outputs,
                                      rush_formula **out);

RUSH_API void rush_formula_release(rush_formula *formula);

RUSH_API int32_t rush_formula_input_count(const rush_formula *formula);

RUSH_API int32_t rush_formula_parameter_count(const rush_formula *formula);

RUSH_API int32_t rush_formula_output_count(const rush_formula *formula);

RUSH_API rush_status rush_formula_apply(rush_context *ctx, const rush_formula *formula,
                                        int32_t input_count, const rush_tensor *const *inputs,
                                        int32_t parameter_count, const rush_scalar *parameters,
                                        int32_t output_count, rush_tensor **outputs);

RUSH_API rush_status rush_formula_apply_into(rush_context *ctx, const rush_formula *formula,
                                             int32_t input_count, const rush_tensor *const *inputs,
                                             int32_t parameter_count, const rush_scalar *parameters,
                                             int32_t destination_count,
                                             rush_tensor *const *destinations);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_INDEXING_H
#define RUSHLIGHT_INDEXING_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_gather(rush_context *ctx, const rush_tensor *t,
                                 const rush_tensor *indices, int32_t axis, rush_tensor **out);

RUSH_API rush_status rush_index_select(rush_context *ctx, const rush_tensor *t,
                                       const rush_tensor *indices, int32_t axis, rush_tensor **out);

RUSH_API rush_status rush_scatter_add(rush_context *ctx, rush_tensor *destination,
                                      const rush_tensor *indices, const rush_tensor *source,
                                      int32_t axis);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_LAYERS_H
#define RUSHLIGHT_LAYERS_H

#ifndef RUSHLIGHT_RANDOM_H
#define RUSHLIGHT_RANDOM_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_generator {
    uint64_t seed;
    uint64_t stream;
    uint64_t position;
} rush_generator;

RUSH_API rush_status rush_random_uniform(rush_context *ctx, rush_generator *generator,
                                         rush_dtype dtype, int32_t rank, const int64_t *shape,
                                         double low, double high, rush_tensor **out);

RUSH_API rush_status rush_random_normal(rush_context *ctx, rush_generator *generator,
                                        rush_dtype dtype, int32_t rank, const int64_t *shape,
                                        double mean, double deviation, rush_tensor **out);

RUSH_API rush_status rush_random_integers(rush_context *ctx, rush_generator *generator,
                                          rush_dtype dtype, int32_t rank, const int64_t *shape,
                                          int64_t low, int64_t high, rush_tensor **out);

RUSH_API rush_status rush_random_bernoulli(rush_context *ctx, rush_generator *generator,
                                           rush_dtype dtype, int32_t rank, const int64_t *shape,
                                           double probability, rush_tensor **out);

RUSH_API rush_status rush_random_permutation(rush_context *ctx, rush_generator *generator,
                                             int64_t count, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_initial_parameters(rush_context *ctx, rush_generator *generator,
                                             rush_dtype dtype, int32_t rank, const int64_t *shape,
                                             rush_tensor **weight, rush_tensor **bias);

RUSH_API rush_status rush_linear(rush_context *ctx, const rush_tensor *x, const rush_tensor *weight,
                                 const rush_tensor *bias, rush_tensor **out);

RUSH_API rush_status rush_relu(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_gelu(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_gelu_tanh(rush_context *ctx, const rush_tensor *t, rush_tensor **out);

RUSH_API rush_status rush_softmax(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                  rush_tensor **out);

RUSH_API rush_status rush_log_softmax(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                      rush_tensor **out);

RUSH_API rush_status rush_dropout(rush_context *ctx, rush_generator *generator,
                                  const rush_tensor *t, double probability, rush_tensor **out);

RUSH_API rush_status rush_dropout_channels(rush_context *ctx, rush_generator *generator,
                                           const rush_tensor *t, double probability,
                                           rush_tensor **out);

RUSH_API rush_status rush_batch_norm(rush_context *ctx, const rush_tensor *x,
                                     const rush_tensor *running_mean,
                                     const rush_tensor *running_variance, const rush_tensor *weight,
                                     const rush_tensor *bias, double epsilon, rush_tensor **out);

RUSH_API rush_status rush_batch_norm_training(rush_context *ctx, const rush_tensor *x,
                                              rush_tensor *running_mean,
                                              rush_tensor *running_variance,
                                              const rush_tensor *weight, const rush_tensor *bias,
                                              double momentum, double epsilon, rush_tensor **out);

RUSH_API rush_status rush_layer_norm(rush_context *ctx, const rush_tensor *x, int32_t axis_count,
                                     const rush_tensor *weight, const rush_tensor *bias,
                                     double epsilon, rush_tensor **out);

typedef struct rush_embedding_options {
    size_t size;
    int32_t has_padding_index;
    int32_t reserved;
    int64_t padding_index;
} rush_embedding_options;

RUSH_API rush_status rush_embedding(rush_context *ctx, const rush_tensor *indices,
                                    const rush_tensor *weight,
                                    const rush_embedding_options *options, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_LEAST_SQUARES_H
#define RUSHLIGHT_LEAST_SQUARES_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_cutoff_options {
    size_t size;
    double relative_cutoff;
    double absolute_cutoff;
    int32_t has_relative_cutoff;
    int32_t reserved;
} rush_cutoff_options;

RUSH_API rush_status rush_lstsq(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                double damping, const rush_cutoff_options *options, rush_tensor **x,
                                rush_tensor **rank, rush_tensor **info);

RUSH_API rush_status rush_pinv(rush_context *ctx, const rush_tensor *a, double damping,
                               const rush_cutoff_options *options, rush_tensor **inverse,
                               rush_tensor **rank, rush_tensor **info);

RUSH_API rush_status rush_matrix_rank(rush_context *ctx, const rush_tensor *a,
                                      const rush_cutoff_options *options, rush_tensor **rank,
                                      rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_LOSSES_H
#define RUSHLIGHT_LOSSES_H

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t rush_loss_reduction;

#define RUSH_LOSS_MEAN 0
#define RUSH_LOSS_SUM 1
#define RUSH_LOSS_NONE 2

typedef struct rush_class_loss_options {
    size_t size;
    rush_loss_reduction reduction;
    int32_t has_ignore_index;
    int64_t ignore_index;
    double label_smoothing;
} rush_class_loss_options;

RUSH_API rush_status rush_nll_loss(rush_context *ctx, const rush_tensor *log_probabilities,
                                   const rush_tensor *target, const rush_tensor *class_weights,
                                   const rush_class_loss_options *options, rush_tensor **out);

RUSH_API rush_status rush_cross_entropy(rush_context *ctx, const rush_tensor *logits,
                                        const rush_tensor *target, const rush_tensor *class_weights,
                                        const rush_class_loss_options *options, rush_tensor **out);

RUSH_API rush_status rush_mse_loss(rush_context *ctx, const rush_tensor *prediction,
                                   const rush_tensor *target, rush_loss_reduction reduction,
                                   rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_LOW_RANK_H
#define RUSHLIGHT_LOW_RANK_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_svd_top_k_options {
    size_t size;
    double tolerance;
    uint64_t seed;
    int32_t max_iterations;
    int32_t reserved;
} rush_svd_top_k_options;

RUSH_API rush_status rush_svd_top_k(rush_context *ctx, const rush_tensor *a, int64_t k,
                                    const rush_svd_top_k_options *options, rush_tensor **u,
                                    rush_tensor **s, rush_tensor **vh, rush_tensor **residual,
                                    rush_tensor **info);

typedef struct rush_svd_truncated_options {
    size_t size;
    double relative_cutoff;
    double absolute_cutoff;
    double weight_cutoff;
    double tolerance;
    uint64_t seed;
    int32_t max_iterations;
    int32_t reserved;
} rush_svd_truncated_options;

RUSH_API rush_status rush_svd_truncated(rush_context *ctx, const rush_tensor *a, int64_t max_rank,
                                        const rush_svd_truncated_options *options, rush_tensor **u,
                                        rush_tensor **s, rush_tensor **vh, rush_tensor **rank,
                                        rush_tensor **discarded_weight, rush_tensor **residual,
                                        rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_MATMUL_H
#define RUSHLIGHT_MATMUL_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_matmul(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                 rush_tensor **out);

RUSH_API rush_status rush_gemm(rush_context *ctx, rush_tensor *c, const rush_tensor *a,
                               const rush_tensor *b, const rush_scalar *alpha,
                               const rush_scalar *beta, int32_t conjugate_a, int32_t conjugate_b);

RUSH_API rush_status rush_tensordot(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                    int32_t a_axis_count, const int32_t *a_axes,
                                    int32_t b_axis_count, const int32_t *b_axes, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_NORMS_H
#define RUSHLIGHT_NORMS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t rush_norm_kind;

#define RUSH_NORM_FROBENIUS 0
#define RUSH_NORM_ONE 1
#define RUSH_NORM_TWO 2
#define RUSH_NORM_INFINITY 3
#define RUSH_NORM_NUCLEAR 4

RUSH_API rush_status rush_matrix_norm(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                                      rush_tensor **out, rush_tensor **info);

RUSH_API rush_status rush_cond(rush_context *ctx, const rush_tensor *a, rush_norm_kind norm,
                               rush_tensor **out, rush_tensor **info);

RUSH_API rush_status rush_trace(rush_context *ctx, const rush_tensor *a, int64_t offset,
                                rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_OPTIMIZERS_H
#define RUSHLIGHT_OPTIMIZERS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_sgd_options {
    size_t size;
    int32_t nesterov;
    int32_t reserved;
    double momentum;
    double dampening;
} rush_sgd_options;

RUSH_API rush_status rush_sgd_step(rush_context *ctx, int32_t count, rush_tensor *const *parameters,
                                   const rush_tensor *const *gradients,
                                   rush_tensor *const *velocities, int64_t step,
                                   double learning_rate, double weight_decay,
                                   const rush_sgd_options *options);

typedef struct rush_adam_options {
    size_t size;
    int32_t has_betas;
    int32_t has_epsilon;
    double beta1;
    double beta2;
    double epsilon;
} rush_adam_options;

RUSH_API rush_status rush_adam_step(rush_context *ctx, int32_t count,
                                    rush_tensor *const *parameters,
                                    const rush_tensor *const *gradients, rush_tensor *const *means,
                                    rush_tensor *const *mean_squares, int64_t step,
                                    double learning_rate, double weight_decay,
                                    const rush_adam_options *options);

RUSH_API rush_status rush_adamw_step(rush_context *ctx, int32_t count,
                                     rush_tensor *const *parameters,
                                     const rush_tensor *const *gradients, rush_tensor *const *means,
                                     rush_tensor *const *mean_squares, int64_t step,
                                     double learning_rate, double weight_decay,
                                     const rush_adam_options *options);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_PLUGIN_H
#define RUSHLIGHT_PLUGIN_H

#ifdef __cplusplus
extern "C" {
#endif

#define RUSH_PLUGIN_MAX_NAME 63
#define RUSH_PLUGIN_MAX_COUNT 16

typedef struct rush_plugin rush_plugin;

typedef rush_status (*rush_plugin_forward_fn)(void *user, rush_context *ctx,
                                              const rush_tensor *const *inputs,
                                              const rush_scalar *parameters, rush_tensor **outputs);

typedef rush_status (*rush_plugin_backward_fn)(
    void *user, rush_context *ctx, const rush_tensor *const *inputs, const rush_scalar *parameters,
    const rush_tensor *const *outputs, const rush_tensor *const *output_gradients,
    const int32_t *needed, rush_tensor **input_gradients);

typedef struct rush_plugin_operation {
    size_t size;
    const char *name;
    rush_plugin_forward_fn cpu_forward;
    rush_plugin_forward_fn cuda_forward;
    rush_plugin_backward_fn cpu_backward;
    rush_plugin_backward_fn cuda_backward;
    void *user;
    rush_release_fn release;
    int32_t input_count;
    int32_t parameter_count;
    int32_t output_count;
    int32_t reserved;
} rush_plugin_operation;

RUSH_API rush_status rush_plugin_load(rush_context *ctx, const char *path, rush_plugin **out);

RUSH_API void rush_plugin_release(rush_plugin *plugin);

RUSH_API int32_t rush_plugin_operation_count(const rush_plugin *plugin);

RUSH_API const rush_plugin_operation *rush_plugin_operation_at(const rush_plugin *plugin,
                                                               int32_t index);

RUSH_API const rush_plugin_operation *rush_plugin_find(const rush_plugin *plugin, const char *name);

RUSH_API rush_status rush_plugin_call(rush_context *ctx, const rush_plugin *plugin,
                                      const char *name, int32_t input_count,
                                      const rush_tensor *const *inputs, int32_t parameter_count,
                                      const rush_scalar *parameters, int32_t output_count,
                                      rush_tensor **outputs);

RUSH_API rush_status rush_plugin_register(rush_context *ctx, rush_plugin *plugin,
                                          const rush_plugin_operation *operation);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_POOLING_H
#define RUSHLIGHT_POOLING_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_max_pool2d_options {
    size_t size;
    int64_t stride_height;
    int64_t stride_width;
    int64_t padding_height;
    int64_t padding_width;
    int64_t dilation_height;
    int64_t dilation_width;
    int32_t ceil_mode;
    int32_t reserved;
} rush_max_pool2d_options;

RUSH_API rush_status rush_max_pool2d(rush_context *ctx, const rush_tensor *input,
                                     int64_t kernel_height, int64_t kernel_width,
                                     const rush_max_pool2d_options *options, rush_tensor **out);

RUSH_API rush_status rush_max_pool2d_indices(rush_context *ctx, const rush_tensor *input,
                                             int64_t kernel_height, int64_t kernel_width,
                                             const rush_max_pool2d_options *options,
                                             rush_tensor **out);

typedef struct rush_avg_pool2d_options {
    size_t size;
    int64_t stride_height;
    int64_t stride_width;
    int64_t padding_height;
    int64_t padding_width;
    int64_t divisor;
    int32_t ceil_mode;
    int32_t exclude_padding;
} rush_avg_pool2d_options;

RUSH_API rush_status rush_avg_pool2d(rush_context *ctx, const rush_tensor *input,
                                     int64_t kernel_height, int64_t kernel_width,
                                     const rush_avg_pool2d_options *options, rush_tensor **out);

RUSH_API rush_status rush_adaptive_avg_pool2d(rush_context *ctx, const rush_tensor *input,
                                              int64_t out_height, int64_t out_width,
                                              rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_RAW_CUDA_H
#define RUSHLIGHT_RAW_CUDA_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_cuda_module rush_cuda_module;

RUSH_API rush_status rush_cuda_compile(rush_context *ctx, const char *source, int32_t option_count,
                                       const char *const *options, rush_cuda_module **out);

RUSH_API rush_status rush_cuda_load(rush_context *ctx, const void *image, size_t bytes,
                                    rush_cuda_module **out);

RUSH_API void rush_cuda_module_release(rush_cuda_module *module);

typedef struct rush_cuda_launch_options {
    size_t size;
    uint32_t grid_x;
    uint32_t grid_y;
    uint32_t grid_z;
    uint32_t block_x;
    uint32_t block_y;
    uint32_t block_z;
    size_t shared_bytes;
} rush_cuda_launch_options;

typedef struct rush_cuda_argument {
    const rush_tensor *input;
    rush_tensor *output;
    const void *value;
    size_t value_bytes;
} rush_cuda_argument;

RUSH_API rush_status rush_cuda_launch(rush_context *ctx, const rush_cuda_module *module,
                                      const char *name, const rush_cuda_launch_options *options,
                                      int32_t argument_count, const rush_cuda_argument *arguments);

RUSH_API rush_status rush_cuda_stream(rush_context *ctx, void **stream);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_REDUCE_H
#define RUSHLIGHT_REDUCE_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_sum(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_prod(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                               const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_mean(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                               const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_min(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_max(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_argmin(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                                 const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_argmax(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                                 const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_var(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, double correction,
                              rush_tensor **out);

RUSH_API rush_status rush_std(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, double correction,
                              rush_tensor **out);

RUSH_API rush_status rush_vector_norm(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                                      const int32_t *axes, int32_t keep_dims, double order,
                                      rush_tensor **out);

RUSH_API rush_status rush_logsumexp(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                                    const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_any(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_all(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                              const int32_t *axes, int32_t keep_dims, rush_tensor **out);

RUSH_API rush_status rush_cumsum(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                 rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SCOPE_H
#define RUSHLIGHT_SCOPE_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_scope_begin(rush_context *ctx);

RUSH_API rush_status rush_scope_end(rush_context *ctx);

RUSH_API rush_status rush_scope_keep(rush_context *ctx, rush_tensor *t);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SHAPE_H
#define RUSHLIGHT_SHAPE_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_concatenate(rush_context *ctx, int32_t count,
                                      const rush_tensor *const *tensors, int32_t axis,
                                      rush_tensor **out);

RUSH_API rush_status rush_stack(rush_context *ctx, int32_t count, const rush_tensor *const *tensors,
                                int32_t axis, rush_tensor **out);

typedef int32_t rush_pad_mode;

#define RUSH_PAD_CONSTANT 0
#define RUSH_PAD_EDGE 1
#define RUSH_PAD_REFLECT 2
#define RUSH_PAD_SYMMETRIC 3
#define RUSH_PAD_WRAP 4

RUSH_API rush_status rush_pad(rush_context *ctx, const rush_tensor *t, int32_t width_count,
                              const int64_t *widths, rush_pad_mode mode, const rush_scalar *value,
                              rush_tensor **out);

RUSH_API rush_status rush_tril(rush_context *ctx, const rush_tensor *t, int64_t offset,
                               rush_tensor **out);

RUSH_API rush_status rush_triu(rush_context *ctx, const rush_tensor *t, int64_t offset,
                               rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SOLVE_H
#define RUSHLIGHT_SOLVE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_solve_options {
    size_t size;
    int32_t adjoint;
    int32_t vectors;
} rush_solve_options;

RUSH_API rush_status rush_solve(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                const rush_solve_options *options, rush_tensor **x,
                                rush_tensor **info);

RUSH_API rush_status rush_lu_solve(rush_context *ctx, const rush_tensor *lu,
                                   const rush_tensor *pivots, const rush_tensor *b,
                                   const rush_solve_options *options, rush_tensor **x,
                                   rush_tensor **info);

RUSH_API rush_status rush_cholesky_solve(rush_context *ctx, const rush_tensor *factor,
                                         const rush_tensor *b, int32_t upper,
                                         const rush_solve_options *options, rush_tensor **x,
                                         rush_tensor **info);

RUSH_API rush_status rush_triangular_solve(rush_context *ctx, const rush_tensor *a,
                                           const rush_tensor *b, int32_t upper,
                                           int32_t unit_diagonal, const rush_solve_options *options,
                                           rush_tensor **x, rush_tensor **info);

RUSH_API rush_status rush_inverse(rush_context *ctx, const rush_tensor *a, rush_tensor **inverse,
                                  rush_tensor **info);

RUSH_API rush_status rush_det(rush_context *ctx, const rush_tensor *a, rush_tensor **det,
                              rush_tensor **info);

RUSH_API rush_status rush_slogdet(rush_context *ctx, const rush_tensor *a, rush_tensor **sign,
                                  rush_tensor **log_abs, rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SORT_H
#define RUSHLIGHT_SORT_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_sort(rush_context *ctx, const rush_tensor *t, int32_t axis,
                               int32_t descending, rush_tensor **out);

RUSH_API rush_status rush_argsort(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                  int32_t descending, rush_tensor **out);

RUSH_API rush_status rush_top_k(rush_context *ctx, const rush_tensor *t, int64_t k, int32_t axis,
                                int32_t largest, rush_tensor **values, rush_tensor **indices);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SVD_H
#define RUSHLIGHT_SVD_H

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t rush_svd_algorithm;

#define RUSH_SVD_AUTO 0
#define RUSH_SVD_JACOBI 1
#define RUSH_SVD_QR_ITERATION 2
#define RUSH_SVD_DIVIDE_AND_CONQUER 3
#define RUSH_SVD_POLAR 4

typedef struct rush_svd_options {
    size_t size;
    int32_t full_matrices;
    rush_svd_algorithm algorithm;
} rush_svd_options;

RUSH_API rush_status rush_svd(rush_context *ctx, const rush_tensor *a,
                              const rush_svd_options *options, rush_tensor **u, rush_tensor **s,
                              rush_tensor **vh, rush_tensor **info);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SVD_ACCUMULATOR_H
#define RUSHLIGHT_SVD_ACCUMULATOR_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rush_svd_accumulator rush_svd_accumulator;

RUSH_API rush_status rush_svd_accumulator_new(rush_context *ctx, rush_dtype dtype, int64_t columns,
                                              rush_svd_accumulator **out);

RUSH_API void rush_svd_accumulator_release(rush_svd_accumulator *accumulator);

RUSH_API rush_status rush_svd_accumulator_add(rush_context *ctx, rush_svd_accumulator *accumulator,
                                              const rush_tensor *block);

RUSH_API rush_status rush_svd_accumulator_merge(rush_context *ctx,
                                                rush_svd_accumulator *accumulator,
                                                const rush_svd_accumulator *other);

RUSH_API rush_status rush_svd_accumulator_r(rush_context *ctx,
                                            const rush_svd_accumulator *accumulator,
                                            rush_tensor **r);

RUSH_API rush_status rush_svd_accumulator_svd(rush_context *ctx,
                                              const rush_svd_accumulator *accumulator,
                                              rush_tensor **s, rush_tensor **vh);

RUSH_API int64_t rush_svd_accumulator_rows(const rush_svd_accumulator *accumulator);

RUSH_API int64_t rush_svd_accumulator_columns(const rush_svd_accumulator *accumulator);

RUSH_API rush_dtype rush_svd_accumulator_dtype(const rush_svd_accumulator *accumulator);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_SYSTEM_H
#define RUSHLIGHT_SYSTEM_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_system_report(char *text, size_t capacity, size_t *length);

RUSH_API const char *rush_context_simd(const rush_context *ctx);

RUSH_API const char *rush_blas_name(void);

#ifdef __cplusplus
}
#endif

#endif
#ifndef RUSHLIGHT_VIEWS_H
#define RUSHLIGHT_VIEWS_H

#ifdef __cplusplus
extern "C" {
#endif

RUSH_API rush_status rush_reshape(rush_context *ctx, const rush_tensor *t, int32_t rank,
                                  const int64_t *shape, rush_tensor **out);

RUSH_API rush_status rush_view(rush_context *ctx, const rush_tensor *t, int32_t rank,
                               const int64_t *shape, rush_tensor **out);

RUSH_API rush_status rush_transpose(rush_context *ctx, const rush_tensor *t, int32_t axis0,
                                    int32_t axis1, rush_tensor **out);

RUSH_API rush_status rush_permute(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                                  const int32_t *axes, rush_tensor **out);

RUSH_API rush_status rush_slice(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                int64_t start, int64_t stop, int64_t step, rush_tensor **out);

RUSH_API rush_status rush_select(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                 int64_t index, rush_tensor **out);

RUSH_API rush_status rush_flip(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                               const int32_t *axes, rush_tensor **out);

RUSH_API rush_status rush_squeeze(rush_context *ctx, const rush_tensor *t, int32_t axis_count,
                                  const int32_t *axes, rush_tensor **out);

RUSH_API rush_status rush_unsqueeze(rush_context *ctx, const rush_tensor *t, int32_t axis,
                                    rush_tensor **out);

RUSH_API rush_status rush_broadcast_to(rush_context *ctx, const rush_tensor *t, int32_t rank,
                                       const int64_t *shape, rush_tensor **out);

RUSH_API rush_status rush_diagonal(rush_context *ctx, const rush_tensor *t, int64_t offset,
                                   int32_t axis0, int32_t axis1, rush_tensor **out);

#ifdef __cplusplus
}
#endif

#endif

#endif
