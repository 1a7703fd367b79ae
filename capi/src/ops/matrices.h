/* What the entry points of all factorizations share. One runs like this:
 *
 *     rush_check_matrices      and then rush_new_matrices and so on, of core/matrices.h
 *     the back end             which writes every outcome; see cpu/matrices.h and cuda/matrices.h
 *     rush_report_outcomes
 *
 * A kernel for batches of small matrices finds NaN and scales as it loads them. Any other driver
 * starts with rush_screened_copy, or with rush_cpu_scan_matrices or its CUDA twin. */
#ifndef RUSH_OPS_MATRICES_H
#define RUSH_OPS_MATRICES_H

#include "core/matrices.h"

/* `t` is an input of one of RUSH_TYPES_LINALG, with at least two dimensions. */
rush_status rush_check_matrices(rush_context *ctx, const rush_tensor *t, const char *name);

/* The same, and its matrices are square. */
rush_status rush_check_square_matrices(rush_context *ctx, const rush_tensor *t, const char *name);

/* Ends a factorization of the argument `name`.
 *
 * If the caller wants `info`, `outcomes` becomes it, and the part of each result that belongs to a
 * failed matrix becomes NaN, or 0 in an integer result; a GPU does not wait. Otherwise the first
 * failure fails the call, with a message that names its batch index and pivot.
 *
 * The results are dense, begin with the dimensions of `outcomes`, and may be NULL. */
rush_status rush_report_outcomes(rush_context *ctx, rush_tensor *outcomes, const char *name,
                                 int result_count, rush_tensor *const *results, rush_tensor **info);

#endif
