/* The Hermitian eigenproblem of one matrix, by one crew, through a real tridiagonal matrix. */
#ifndef RUSH_CPU_FACTOR_TRIDIAGONAL_H
#define RUSH_CPU_FACTOR_TRIDIAGONAL_H

#include "cpu/factor/submatrix.h"

/* The elements between rows of a working matrix: whole cache lines, and an odd number of them, so
 * that a column spreads over the cache. */
static inline int64_t rush_padded_stride(rush_dtype dtype, int64_t columns) {
    const int64_t line = 64 / rush_element_size(dtype);
    return (rush_divide_up(columns, line) | 1) * line;
}

int64_t rush_tridiagonalize_scratch_bytes(rush_dtype dtype, int64_t order);

/* Finds Q such that Qᴴ A Q has the diagonal `d`, and `e` beside it. The lower triangle of `lines`
 * is the transpose of the upper triangle of A, and its rows have a padded stride.
 *
 * Q = H(0) H(1) ... H(n - 2). The vector of H(j) replaces the elements of row n - 1 - j that are
 * left of the diagonal; the last of them is its one. */
void rush_tridiagonalize(rush_crew *crew, rush_submatrix lines, double *d, double *e, void *tau,
                         char *scratch);

/* `threads` is 1 for a worker's crew, and otherwise that of the context. */
int64_t rush_tridiagonal_scratch_bytes(const rush_context *ctx, int threads, rush_dtype dtype,
                                       int64_t order, bool wants_vectors);

/* Replaces `d` by the eigenvalues, ascending, and destroys `e`. Unless its data is NULL, `vectors`
 * gets the eigenvectors as columns. False if it does not converge. */
bool rush_tridiagonal_eigen(rush_crew *crew, double *d, double *e, rush_submatrix vectors,
                            char *scratch);

#endif
