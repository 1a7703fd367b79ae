/* Rushlight: tensors and linear algebra on CPU and CUDA. This header includes all the others.
 *
 * These rules hold for every function, unless its own comment says otherwise:
 *
 * - It returns RUSH_OK or an error. After an error, rush_context_error() names the cause, nothing
 *   has leaked, and the context can be used again. With a NULL context there is only the status.
 * - Arguments are borrowed. A `rush_tensor **` is a pure output: on success the caller (or the open
 *   scope) owns one reference, and on failure it is NULL. No two outputs may be one variable.
 * - A result is a new, dense, row-major tensor. Functions that return a view, or that write into an
 *   existing tensor, say so. A write behaves as if all inputs were read first.
 * - Tensors must be on the context's device. Nothing is transferred or converted silently.
 * - Inputs may have any strides, rank 0, or no elements. A negative axis counts from the last.
 * - The order of arguments is: the context, what the call changes, the input tensors, other values,
 *   the options, the outputs. A list follows its count. Layers and optimizers keep PyTorch's order
 *   instead, rush_cuda_launch() keeps CUDA's, and rush_formula_apply_into() ends with the tensors
 *   that it writes.
 * - An options struct may be NULL for the defaults. Otherwise zero it and set `size` to its sizeof;
 *   a zero field means that field's default.
 * - One thread uses a context at a time. Any number of threads may read a tensor.
 */
#ifndef RUSHLIGHT_RUSHLIGHT_H
#define RUSHLIGHT_RUSHLIGHT_H

#include "autograd.h"
#include "base.h"
#include "context.h"
#include "convolution.h"
#include "copy.h"
#include "creation.h"
#include "dlpack.h"
#include "elementwise.h"
#include "factorizations.h"
#include "fft.h"
#include "files.h"
#include "format.h"
#include "formula.h"
#include "indexing.h"
#include "layers.h"
#include "least_squares.h"
#include "losses.h"
#include "low_rank.h"
#include "matmul.h"
#include "norms.h"
#include "optimizers.h"
#include "plugin.h"
#include "pooling.h"
#include "random.h"
#include "raw_cuda.h"
#include "reduce.h"
#include "scope.h"
#include "shape.h"
#include "solve.h"
#include "sort.h"
#include "svd.h"
#include "svd_accumulator.h"
#include "system.h"
#include "tensor.h"
#include "views.h"

#endif
