/* Files of tensors: safetensors, NumPy's npy and npz, and what torch.save() writes. A file is held
 * as a dict of named tensors. docs/files.md has the details of each format, and the limits.
 *
 *     rush_load(ctx, "model.pt", NULL, &weights);
 *     rush_matmul(ctx, rush_dict_get(weights, "fc.weight"), x, &y);
 *     rush_save(ctx, weights, "model.safetensors", NULL);
 *     rush_dict_release(weights);
 *
 * Names and metadata are UTF-8. So are paths on Windows; elsewhere they are passed as they are. */
#ifndef RUSHLIGHT_FILES_H
#define RUSHLIGHT_FILES_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Named tensors, and metadata: named pieces of text. Each keeps the order in which its names were
 * first set. A dict belongs to no context and no scope. Any number of threads may read one that
 * none is changing. */
typedef struct rush_dict rush_dict;

/** Makes an empty dict. The context supplies only the message and its host allocator, which must
 * outlast the dict. On failure `*out` is NULL. */
RUSH_API rush_status rush_dict_new(rush_context *ctx, rush_dict **out);

/** Frees the dict and drops its references to its tensors. Takes NULL, and may run on any thread,
 * before or after the context is released. */
RUSH_API void rush_dict_release(rush_dict *dict);

/** Puts `t` itself, not a copy, under `name`, in the place of any tensor of that name. The dict
 * takes a reference of its own, and copies the name. */
RUSH_API rush_status rush_dict_set(rush_context *ctx, rush_dict *dict, const char *name,
                                   const rush_tensor *t);

/** The tensor called `name`, or NULL if there is none. It is borrowed from the dict: do not release
 * it, and use rush_tensor_retain() to keep it after it is replaced or the dict is released. */
RUSH_API rush_tensor *rush_dict_get(const rush_dict *dict, const char *name);

/** The number of tensors; 0 for NULL. */
RUSH_API int64_t rush_dict_count(const rush_dict *dict);

/** The name of tensor number `index`, valid as long as the dict; NULL if there is none. */
RUSH_API const char *rush_dict_name(const rush_dict *dict, int64_t index);

/** Tensor number `index`, borrowed as by rush_dict_get(); NULL if there is none. */
RUSH_API rush_tensor *rush_dict_tensor(const rush_dict *dict, int64_t index);

/** Puts a copy of `value` under `key` in the metadata, in the place of any value of that key. */
RUSH_API rush_status rush_dict_set_metadata(rush_context *ctx, rush_dict *dict, const char *key,
                                            const char *value);

/** The metadata under `key`, valid until it is replaced or the dict is released; NULL if there is
 * none. */
RUSH_API const char *rush_dict_metadata(const rush_dict *dict, const char *key);

/** The number of keys in the metadata; 0 for NULL. */
RUSH_API int64_t rush_dict_metadata_count(const rush_dict *dict);

/** Key number `index` of the metadata, valid as long as the dict; NULL if there is none. */
RUSH_API const char *rush_dict_metadata_key(const rush_dict *dict, int64_t index);

/** Options of rush_dict_copy(). */
typedef struct rush_dict_copy_options {
    /** sizeof(rush_dict_copy_options). */
    size_t size;
    /** Text, such as "model.", before each name in the source. Names without it are ignored; that
     * no name has it is RUSH_ERR_KEY. */
    const char *prefix;
    /** Non-zero: a tensor of the destination that the source lacks keeps its values. */
    int32_t allow_missing;
    /** Non-zero: a tensor of the source that the destination lacks is ignored. */
    int32_t allow_unexpected;
    /** Non-zero: types may differ, and values are converted as by rush_cast(). */
    int32_t cast;
    /** Must be 0. */
    int32_t reserved;
} rush_dict_copy_options;

/** Loads weights into a model: writes each tensor of `source` into the tensor of the same name in
 * `destination`, like PyTorch's load_state_dict(). Metadata is not copied.
 *
 * All is checked first, so a mismatch changes nothing. One message names the keys that are missing
 * or unexpected (RUSH_ERR_KEY), of another shape (RUSH_ERR_SHAPE) and of another type
 * (RUSH_ERR_DTYPE). The status is the first of these that applies. */
RUSH_API rush_status rush_dict_copy(rush_context *ctx, const rush_dict *destination,
                                    const rush_dict *source, const rush_dict_copy_options *options);

/** Options of rush_load(), rush_load_memory() and rush_load_tensor(). */
typedef struct rush_load_options {
    /** sizeof(rush_load_options). */
    size_t size;
    /** Loads only the tensors whose names begin with this text, such as "model.", and removes it
     * from their names. That no name does is RUSH_ERR_KEY. All metadata is loaded. */
    const char *prefix;
    /** Non-zero: leave out arrays that no tensor can hold, such as 8-bit floats, sparse tensors and
     * NumPy's records. Otherwise they give RUSH_ERR_UNSUPPORTED. */
    int32_t skip_unsupported;
    /** Must be 0. */
    int32_t reserved;
} rush_load_options;

/** Reads a file onto the context's device. Its content tells the format, not its name.
 *
 * The one array of an npy file, and a tensor that PyTorch saved alone, have the name "". The parts
 * of a nested checkpoint get dotted names, such as "optimizer.state.0.exp_avg". Its numbers become
 * tensors of rank 0, its lists of numbers tensors of rank 1, and its strings metadata. Nothing in
 * a file is ever executed. Tensors keep the strides and the sharing that they were saved with.
 *
 * A file that is absent gives RUSH_ERR_NO_FILE, one that cannot be read RUSH_ERR_IO, and one that
 * is damaged or holds something else RUSH_ERR_FORMAT. On failure `*out` is NULL. */
RUSH_API rush_status rush_load(rush_context *ctx, const char *path,
                               const rush_load_options *options, rush_dict **out);

/** The same from a file's bytes in host memory. They need no alignment, and are copied. */
RUSH_API rush_status rush_load_memory(rush_context *ctx, const void *data, size_t bytes,
                                      const rush_load_options *options, rush_dict **out);

/** As rush_load(), for exactly one tensor, as in an npy file. More, or none, give RUSH_ERR_KEY. */
RUSH_API rush_status rush_load_tensor(rush_context *ctx, const char *path,
                                      const rush_load_options *options, rush_tensor **out);

/** A format to write. */
typedef int32_t rush_file_format;

/** By the end of the path: .safetensors, .npy, .npz, or .pt or .pth. In memory, safetensors. */
#define RUSH_FILE_AUTO 0
/** The only format that keeps metadata. It has no c128. */
#define RUSH_FILE_SAFETENSORS 1
/** Exactly one tensor, without its name. It has no bf16. */
#define RUSH_FILE_NPY 2
/** As numpy.savez() writes. It has no bf16. */
#define RUSH_FILE_NPZ 3
/** As torch.save() writes a state_dict. */
#define RUSH_FILE_PYTORCH 4

/** Options of rush_save(), rush_save_memory() and rush_save_tensor(). */
typedef struct rush_save_options {
    /** sizeof(rush_save_options). */
    size_t size;
    rush_file_format format;
    /** Non-zero: compress, which only npz can. Without zlib this gives RUSH_ERR_NO_LIBRARY. */
    int32_t compress;
} rush_save_options;

/** Writes the tensors, which may be any views, to a file. It is replaced in one step once the new
 * content is on the disk, so a failure (RUSH_ERR_IO, or RUSH_ERR_NO_FILE for an absent folder), a
 * full disk or a crash leaves the old file whole. The file keeps its permissions, and a symbolic
 * link is followed. */
RUSH_API rush_status rush_save(rush_context *ctx, const rush_dict *dict, const char *path,
                               const rush_save_options *options);

/** Writes the same bytes to host memory, and sets `*bytes` to their number. Call it first with NULL
 * `data` and a `capacity` of 0: that reads no tensor, and sets `*bytes` to a capacity that is
 * enough, which is exact without compression. Too little capacity gives RUSH_ERR_SHAPE. */
RUSH_API rush_status rush_save_memory(rush_context *ctx, const rush_dict *dict,
                                      const rush_save_options *options, void *data, size_t capacity,
                                      size_t *bytes);

/** Saves one tensor as rush_save() does. In a format that has names, it is called "tensor". */
RUSH_API rush_status rush_save_tensor(rush_context *ctx, const rush_tensor *t, const char *path,
                                      const rush_save_options *options);

#ifdef __cplusplus
}
#endif

#endif
