/* Version, status codes, element types and handles: what every other header needs. */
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

/** The version of these headers. rush_version() gives the library's. */
#define RUSH_VERSION_MAJOR 1
#define RUSH_VERSION_MINOR 0
#define RUSH_VERSION_PATCH 0

/** The library's version, as major * 1000000 + minor * 1000 + patch. */
RUSH_API int32_t rush_version(void);

/** The library's version as static text, such as "1.0.0". */
RUSH_API const char *rush_version_string(void);

/** The outcome of a call. Later versions may add errors, so compare with RUSH_OK. */
typedef int32_t rush_status;

/** Success. */
#define RUSH_OK 0
/** A NULL pointer, or a value outside what the function accepts. */
#define RUSH_ERR_ARGUMENT 1
/** Shapes, ranks, axes or byte counts do not fit, or a size overflows. */
#define RUSH_ERR_SHAPE 2
/** Element types differ, or the operation is not defined for the type. */
#define RUSH_ERR_DTYPE 3
/** A tensor is on another device, or belongs to another GPU context. */
#define RUSH_ERR_WRONG_DEVICE 4
/** Host or device memory ran out, or the context's limit was reached. */
#define RUSH_ERR_NO_MEMORY 5
/** The GPU that was asked for is absent or cannot be used. */
#define RUSH_ERR_NO_DEVICE 6
/** The input of a factorization holds a NaN or an infinity. */
#define RUSH_ERR_NOT_FINITE 7
/** An iteration reached its cap. */
#define RUSH_ERR_NO_CONVERGENCE 8
/** A matrix is exactly singular. */
#define RUSH_ERR_SINGULAR 9
/** A matrix is not positive definite. */
#define RUSH_ERR_NOT_POSITIVE_DEFINITE 10
/** The destination of a write is read-only. */
#define RUSH_ERR_READ_ONLY 11
/** An index is out of range. */
#define RUSH_ERR_INDEX 12
/** An integer was divided by zero. */
#define RUSH_ERR_DIVIDE_BY_ZERO 13
/** A library that the operation needs, or one of its functions, could not be loaded. */
#define RUSH_ERR_NO_LIBRARY 14
/** The GPU or one of its libraries reported a failure. */
#define RUSH_ERR_DEVICE_FAILURE 15
/** The text of a kernel did not compile. */
#define RUSH_ERR_COMPILE 16
/** The request is valid, but past a limit of this device or library. */
#define RUSH_ERR_UNSUPPORTED 17
/** A file, or a folder on its path, does not exist. */
#define RUSH_ERR_NO_FILE 18
/** The system could not read or write a file. */
#define RUSH_ERR_IO 19
/** A file is damaged, or is not of a format that holds tensors. */
#define RUSH_ERR_FORMAT 20
/** The names of tensors are not the ones expected. */
#define RUSH_ERR_KEY 21
/** There is no gradient: a call has no derivative, or the result does not depend on a source. */
#define RUSH_ERR_NO_GRADIENT 22
/** A tensor that a gradient depends on was written to after the tape recorded it. */
#define RUSH_ERR_OVERWRITTEN 23
/** A callback failed for a reason of its own. */
#define RUSH_ERR_CALLBACK 24

/** The constant's name as static text, such as "RUSH_ERR_SHAPE"; "unknown status" for no status. */
RUSH_API const char *rush_status_name(rush_status status);

/** An element type. i8, i16, u16, u32 and u64 can be stored, copied and cast; the rest compute. */
typedef int32_t rush_dtype;

/** One byte, 0 or 1. */
#define RUSH_BOOL 1
#define RUSH_U8 2
#define RUSH_U16 3
#define RUSH_U32 4
#define RUSH_U64 5
#define RUSH_I8 6
#define RUSH_I16 7
#define RUSH_I32 8
#define RUSH_I64 9
/** IEEE 754 binary16. */
#define RUSH_F16 10
/** The upper half of an f32. */
#define RUSH_BF16 11
#define RUSH_F32 12
#define RUSH_F64 13
/** Two f32: the real part, then the imaginary part. */
#define RUSH_C64 14
/** Two f64: the real part, then the imaginary part. */
#define RUSH_C128 15

/** The type's name as static text, such as "f32"; "unknown type" for no type. */
RUSH_API const char *rush_dtype_name(rush_dtype dtype);

/** The bytes in one element; 0 for no type. */
RUSH_API size_t rush_dtype_size(rush_dtype dtype);

/** The most dimensions that a tensor can have, in every version. */
#define RUSH_MAX_RANK 16

/** One number of any element type. Its value is `integer + real + imag * i`, so set the fields that
 * you need and leave the others zero: `&(rush_scalar){.real = 0.5}`.
 *
 * It is rounded to a floating-point type. It must fit an integer type or bool exactly, and only a
 * complex type takes an imaginary part; otherwise the call fails with RUSH_ERR_DTYPE. */
typedef struct rush_scalar {
    /** For integers, which a double cannot hold exactly past 2^53. */
    int64_t integer;
    double real;
    double imag;
} rush_scalar;

/** A device, one stream of work on it, a memory cache, and the last error message. */
typedef struct rush_context rush_context;

/** A reference-counted array with a shape, strides and an element type, on one device. */
typedef struct rush_tensor rush_tensor;

#ifdef __cplusplus
}
#endif

#endif
