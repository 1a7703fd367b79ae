/* Blocked Householder reflections of one matrix, by one crew.
 *
 * A block of reflectors is I - V T Vᴴ with T upper triangular: the compact WY form (Schreiber and
 * Van Loan, 1989). V and T are stored with their zeros and ones, so each use is a plain product.
 * Every matrix that is written has a column stride of 1. */
#ifndef RUSH_CPU_FACTOR_WY_H
#define RUSH_CPU_FACTOR_WY_H

#include "cpu/factor/submatrix.h"

/* The Q of an m by n matrix, with k = min(m, n). */
typedef struct rush_wy {
    /* The matrix, whose first k columns become V. */
    rush_submatrix v;
    /* The T of each block, side by side: the block width by k. */
    rush_submatrix t;
    /* Which of the k columns of Q are negated, to keep the diagonal of R from being negative. */
    bool *negated;
} rush_wy;

int64_t rush_wy_block_width(int64_t rows, int64_t columns, bool wants_q);

/* Enough scratch space to factor a matrix of `rows` rows and at most `columns` columns, or to apply
 * its Q to one. */
int64_t rush_wy_scratch_bytes(rush_dtype dtype, int64_t rows, int64_t columns, int64_t block_width);

/* Factors wy->v in place, and writes all of `r`, which is k by n. */
void rush_wy_factor(rush_crew *crew, const rush_wy *wy, rush_submatrix r, bool wants_q,
                    char *scratch);

/* out = Q [C 0; 0 I], where C has k rows; if its data is NULL, it is the identity. I, of order
 * m - k, starts at column `complement` of `out`; there is none if `out` is as wide as C. */
void rush_wy_multiply(rush_crew *crew, const rush_wy *wy, rush_submatrix c, int64_t complement,
                      rush_submatrix out, char *scratch);

/* Factors `unit` times `a` one reflector at a time, which is quicker for few columns. The columns
 * of `a` are padded lines, with room for those of Q, and are destroyed. `q` and `r` are dense, and
 * skipped if their data is NULL. The shorter side is at most RUSH_QR_UNBLOCKED_ORDER. */
#define RUSH_QR_UNBLOCKED_ORDER 64
void rush_qr_unblocked(const rush_crew *crew, const rush_submatrix *a, double unit,
                       const rush_submatrix *q, const rush_submatrix *r);

/* As rush_cpu_apply_reflectors. */
int64_t rush_wy_apply_scratch_bytes(rush_dtype dtype, int64_t rows, int64_t c_columns);
void rush_wy_apply(rush_crew *crew, rush_submatrix v, const void *tau, rush_submatrix c,
                   char *scratch);

#endif
