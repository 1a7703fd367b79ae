/* Every solve is a substitution with triangular factors, which are either given or found by LU. A
 * matrix that is broadcast is factored, or checked, only once. */
#include <rushlight/solve.h>
#include <rushlight/views.h>

#include "autograd/arguments.h"
#include "cpu/factor/factor.h"
#include "cpu/matrices.h"
#include "cuda/factor.h"
#include "cuda/matrices.h"
#include "ops/check.h"
#include "ops/copy.h"
#include "ops/factorizations.h"
#include "ops/matrices.h"

/* The right-hand side of a solve. */
typedef struct right_side {
    /* The name of the argument that holds the matrix. */
    const char *matrix_name;
    bool adjoint, vectors;
    /* As matrices, and the shape of the solution as matrices. */
    const rush_tensor *b;
    rush_shape shape;
} right_side;

static bool is_shaped_as(const rush_tensor *t, int32_t rank, const int64_t *shape) {
    return t->rank == rank && memcmp(t->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static rush_status check_right_side(rush_context *ctx, const rush_tensor *a, const char *name,
                                    const rush_tensor *b, const rush_solve_options *given,
                                    right_side *side) {
    rush_solve_options options;
    RUSH_TRY(rush_check_square_matrices(ctx, a, name));
    RUSH_TRY(rush_check_input(ctx, b, "b", RUSH_TYPES_LINALG));
    RUSH_TRY(rush_check_same_dtype(ctx, a, name, b, "b"));
    RUSH_TRY(rush_read_options(ctx, &options, sizeof options, given));
    side->matrix_name = name;
    side->adjoint = options.adjoint != 0;
    side->vectors = options.vectors || b->rank == 1;
    side->b = b;
    side->shape.rank = 0;

    const int32_t batch_rank = b->rank - (side->vectors ? 1 : 2);
    if (b->rank == 0 || b->shape[batch_rank] != rush_rows(a))
        return rush_fail(ctx, RUSH_ERR_SHAPE, "%s has shape %s, so b must be [..., %lld%s], not %s",
                         name, rush_shape_text(a).text, (long long)rush_rows(a),
                         side->vectors ? "" : ", k", rush_shape_text(b).text);
    if (!rush_broadcast_shape(&side->shape, a->rank - 2, a->shape) ||
        !rush_broadcast_shape(&side->shape, batch_rank, b->shape))
        return rush_fail(ctx, RUSH_ERR_SHAPE, "the batches of %s, %s, and b, %s, do not broadcast",
                         name, rush_shape_text(a).text, rush_shape_text(b).text);
    if (side->vectors) {
        rush_tensor *columns;
        RUSH_TRY(rush_unsqueeze(ctx, b, -1, &columns));
        side->b = columns;
    }
    side->shape.sizes[side->shape.rank++] = rush_rows(a);
    side->shape.sizes[side->shape.rank++] = rush_columns(side->b);
    return RUSH_OK;
}

/* Points `*t`, unless it is NULL, to a view of its matrices with the batch shape of `x`. */
static rush_status spread_over_batch(rush_context *ctx, const rush_tensor **t,
                                     const rush_tensor *x) {
    if (!*t || x->rank == 2)
        return RUSH_OK;
    int64_t shape[RUSH_MAX_RANK];
    memcpy(shape, x->shape, (size_t)x->rank * sizeof *shape);
    shape[x->rank - 1] = rush_columns(*t);
    rush_tensor *view;
    RUSH_TRY(rush_broadcast_to(ctx, *t, x->rank, shape, &view));
    *t = view;
    return RUSH_OK;
}

/* Makes `*x` if it is wanted, and gives it as matrices; NULL if there is nothing to compute. */
static rush_status new_solution(rush_context *ctx, rush_dtype dtype, const right_side *side,
                                rush_tensor **x, rush_tensor **solution) {
    *solution = NULL;
    if (!x)
        return RUSH_OK;
    RUSH_TRY(rush_tensor_new(ctx, dtype, side->shape.rank, side->shape.sizes, x));
    *solution = (*x)->count > 0 ? *x : NULL;
    return side->vectors ? rush_select(ctx, *x, -1, 0, x) : RUSH_OK;
}

static rush_status substitute_into(rush_context *ctx, rush_system system, const rush_tensor *b,
                                   rush_tensor *solution) {
    if (!solution)
        return RUSH_OK;
    RUSH_TRY(spread_over_batch(ctx, &system.factors, solution));
    RUSH_TRY(spread_over_batch(ctx, &system.pivots, solution));
    RUSH_TRY(spread_over_batch(ctx, &b, solution));
    return RUSH_ON_DEVICE(ctx, rush_cpu_substitute(ctx, &system, b, solution),
                          rush_cuda_substitute(ctx, &system, b, solution));
}

/* `outcomes` are those of the matrix's own batch, in which a message names a place. But `info` has
 * a status for each solution. */
static rush_status report_solution(rush_context *ctx, const right_side *side, rush_tensor *outcomes,
                                   rush_tensor *solution, rush_tensor **info) {
    const int32_t batch_rank = side->shape.rank - 2;
    if (info && !is_shaped_as(outcomes, batch_rank, side->shape.sizes)) {
        const rush_tensor *own = outcomes;
        RUSH_TRY(rush_tensor_new(ctx, RUSH_I32, batch_rank, side->shape.sizes, &outcomes));
        RUSH_TRY(rush_copy_into(ctx, outcomes, own));
    }
    return rush_report_outcomes(ctx, outcomes, side->matrix_name, 1, &solution, info);
}

/* Screens factors that the caller gave, of which `part` is read, and solves. */
static rush_status solve_given(rush_context *ctx, rush_system system, rush_matrix_part part,
                               bool unit_diagonal, const right_side *side, rush_tensor **x,
                               rush_tensor **info) {
    const rush_tensor *read = system.factors;
    const int64_t n = rush_rows(read);
    if (unit_diagonal && n > 0) {
        rush_tensor *off_diagonal;
        RUSH_TRY(rush_matrix_blocks(ctx, read, part == RUSH_PART_LOWER, part == RUSH_PART_UPPER,
                                    n - 1, n - 1, &off_diagonal));
        read = off_diagonal;
    }
    rush_tensor *outcomes, *solution;
    RUSH_TRY(new_solution(ctx, read->dtype, side, x, &solution));
    RUSH_TRY(rush_new_outcomes(ctx, read, &outcomes));
    if (read->count > 0)
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_scan_matrices(ctx, read, part, outcomes, NULL),
                                rush_cuda_scan_matrices(ctx, read, part, outcomes, NULL)));
    if (read->count > 0 && !unit_diagonal)
        RUSH_TRY(RUSH_ON_DEVICE(ctx, rush_cpu_check_system(ctx, &system, outcomes),
                                rush_cuda_check_system(ctx, &system, outcomes)));
    RUSH_TRY(substitute_into(ctx, system, side->b, solution));
    return report_solution(ctx, side, outcomes, solution, info);
}

/* A = Pᵀ L U, and so Aᴴ = Uᴴ Lᴴ P. */
static rush_status lu_system(rush_context *ctx, const rush_tensor *lu, const rush_tensor *pivots,
                             bool adjoint, rush_system *system) {
    rush_tensor *columns;
    RUSH_TRY(rush_unsqueeze(ctx, pivots, -1, &columns));
    *system = (rush_system){.factors = lu,
                            .pivots = columns,
                            .lower = {.present = true, .adjoint = adjoint, .unit = !adjoint},
                            .upper = {.present = true, .adjoint = adjoint, .unit = adjoint},
                            .exchanges_last = adjoint};
    return RUSH_OK;
}

static rush_status factor_and_solve(rush_context *ctx, const rush_tensor *a, const right_side *side,
                                    rush_tensor **x, rush_tensor **info) {
    rush_tensor *lu, *pivots, *outcomes, *solution;
    rush_outcome_room room;
    RUSH_TRY(new_solution(ctx, a->dtype, side, x, &solution));
    if (!ctx->device && solution && !side->adjoint && rush_cpu_solves_at_once(solution) &&
        rush_matrix_count(a) == rush_matrix_count(solution)) {
        const rush_tensor *b = side->b;
        RUSH_TRY(spread_over_batch(ctx, &b, solution));
        RUSH_TRY(rush_outcomes_in(ctx, a, info != NULL, &room, &outcomes));
        RUSH_TRY(rush_cpu_solve_at_once(ctx, a, b, solution, outcomes));
    } else {
        rush_system system;
        RUSH_TRY(rush_factor_lu(ctx, a, &lu, &pivots, &outcomes));
        RUSH_TRY(lu_system(ctx, lu, pivots, side->adjoint, &system));
        RUSH_TRY(substitute_into(ctx, system, side->b, solution));
    }
    return report_solution(ctx, side, outcomes, solution, info);
}

/* `pivots` is NULL unless `a` holds LU factors, which have no derivative. */
static rush_status record_solve(rush_context *ctx, rush_solve_arguments solve,
                                const right_side *side, const rush_tensor *a,
                                const rush_tensor *pivots, const rush_tensor *b,
                                rush_tensor *const *x) {
    solve.adjoint = side->adjoint;
    solve.vectors = side->vectors;
    if (!x)
        return RUSH_OK;
    return RUSH_RECORD(ctx, solve, RUSH_INPUTS(pivots ? NULL : a, b), RUSH_OUTPUTS(*x),
                       RUSH_SAVED(a, *x, pivots), RUSH_ARGUMENTS(solve));
}

static rush_status checked_solve(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                 const rush_solve_options *options, rush_tensor **x,
                                 rush_tensor **info) {
    right_side side;
    RUSH_TRY(check_right_side(ctx, a, "a", b, options, &side));
    RUSH_TRY(factor_and_solve(ctx, a, &side, x, info));
    return record_solve(ctx, (rush_solve_arguments){.kind = RUSH_SOLVE_GENERAL}, &side, a, NULL, b,
                        x);
}

rush_status rush_solve(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                       const rush_solve_options *options, rush_tensor **x, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_solve(ctx, a, b, options, x, info), x, info);
}

static rush_status checked_lu_solve(rush_context *ctx, const rush_tensor *lu,
                                    const rush_tensor *pivots, const rush_tensor *b,
                                    const rush_solve_options *options, rush_tensor **x,
                                    rush_tensor **info) {
    right_side side;
    rush_system system;
    RUSH_TRY(check_right_side(ctx, lu, "lu", b, options, &side));
    RUSH_TRY(rush_check_input(ctx, pivots, "pivots", RUSH_TYPE(RUSH_I32)));
    if (!is_shaped_as(pivots, lu->rank - 1, lu->shape))
        return rush_fail(ctx, RUSH_ERR_SHAPE, "lu has shape %s, so pivots must be %s, not %s",
                         rush_shape_text(lu).text, rush_sizes_text(lu->rank - 1, lu->shape).text,
                         rush_shape_text(pivots).text);
    RUSH_TRY(lu_system(ctx, lu, pivots, side.adjoint, &system));
    RUSH_TRY(solve_given(ctx, system, RUSH_PART_ALL, false, &side, x, info));
    return record_solve(ctx, (rush_solve_arguments){.kind = RUSH_SOLVE_LU}, &side, lu, pivots, b,
                        x);
}

rush_status rush_lu_solve(rush_context *ctx, const rush_tensor *lu, const rush_tensor *pivots,
                          const rush_tensor *b, const rush_solve_options *options, rush_tensor **x,
                          rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_lu_solve(ctx, lu, pivots, b, options, x, info), x, info);
}

static rush_status checked_cholesky_solve(rush_context *ctx, const rush_tensor *factor,
                                          const rush_tensor *b, bool upper,
                                          const rush_solve_options *options, rush_tensor **x,
                                          rush_tensor **info) {
    right_side side;
    RUSH_TRY(check_right_side(ctx, factor, "factor", b, options, &side));
    const rush_system system = {.factors = factor,
                                .lower = {.present = true, .adjoint = upper},
                                .upper = {.present = true, .adjoint = !upper}};
    RUSH_TRY(
        solve_given(ctx, system, upper ? RUSH_PART_UPPER : RUSH_PART_LOWER, false, &side, x, info));
    return record_solve(ctx, (rush_solve_arguments){.kind = RUSH_SOLVE_CHOLESKY, .upper = upper},
                        &side, factor, NULL, b, x);
}

rush_status rush_cholesky_solve(rush_context *ctx, const rush_tensor *factor, const rush_tensor *b,
                                int32_t upper, const rush_solve_options *options, rush_tensor **x,
                                rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_cholesky_solve(ctx, factor, b, upper, options, x, info), x,
                        info);
}

static rush_status checked_triangular_solve(rush_context *ctx, const rush_tensor *a,
                                            const rush_tensor *b, bool upper, bool unit_diagonal,
                                            const rush_solve_options *options, rush_tensor **x,
                                            rush_tensor **info) {
    right_side side;
    RUSH_TRY(check_right_side(ctx, a, "a", b, options, &side));
    rush_system system = {.factors = a};
    *(upper != side.adjoint ? &system.upper : &system.lower) =
        (rush_sweep){.present = true, .adjoint = side.adjoint, .unit = unit_diagonal};
    RUSH_TRY(solve_given(ctx, system, upper ? RUSH_PART_UPPER : RUSH_PART_LOWER, unit_diagonal,
                         &side, x, info));
    return record_solve(ctx,
                        (rush_solve_arguments){.kind = RUSH_SOLVE_TRIANGULAR,
                                               .upper = upper,
                                               .unit_diagonal = unit_diagonal},
                        &side, a, NULL, b, x);
}

rush_status rush_triangular_solve(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  int32_t upper, int32_t unit_diagonal,
                                  const rush_solve_options *options, rush_tensor **x,
                                  rush_tensor **info) {
    RUSH_RETURN_TENSORS(
        ctx, checked_triangular_solve(ctx, a, b, upper, unit_diagonal, options, x, info), x, info);
}

static rush_status checked_inverse(rush_context *ctx, const rush_tensor *a, rush_tensor **inverse,
                                   rush_tensor **info) {
    RUSH_TRY(rush_check_square_matrices(ctx, a, "a"));
    right_side identity = {.matrix_name = "a", .shape.rank = a->rank};
    memcpy(identity.shape.sizes, a->shape, (size_t)a->rank * sizeof(int64_t));
    RUSH_TRY(factor_and_solve(ctx, a, &identity, inverse, info));
    return inverse ? RUSH_RECORD(ctx, inverse, RUSH_INPUTS(a), RUSH_OUTPUTS(*inverse),
                                 RUSH_SAVED(*inverse))
                   : RUSH_OK;
}

rush_status rush_inverse(rush_context *ctx, const rush_tensor *a, rush_tensor **inverse,
                         rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_inverse(ctx, a, inverse, info), inverse, info);
}

static rush_status checked_determinant(rush_context *ctx, const rush_tensor *a, bool logarithmic,
                                       rush_tensor **value, rush_tensor **log_abs,
                                       rush_tensor **info) {
    rush_tensor *lu, *pivots, *outcomes, *results[2] = {NULL, NULL};
    RUSH_TRY(rush_check_square_matrices(ctx, a, "a"));
    RUSH_TRY(rush_factor_lu(ctx, a, &lu, &pivots, &outcomes));
    RUSH_TRY(rush_new_numbers(ctx, a, a->dtype, &results[0]));
    if (logarithmic)
        RUSH_TRY(rush_new_numbers(ctx, a, rush_dtype_real(a->dtype), &results[1]));
    if (value)
        *value = results[0];
    if (log_abs)
        *log_abs = results[1];
    RUSH_TRY(logarithmic
                 ? RUSH_RECORD(ctx, slogdet, RUSH_INPUTS(a), RUSH_OUTPUTS(results[0], results[1]),
                               RUSH_SAVED(a))
                 : RUSH_RECORD(ctx, det, RUSH_INPUTS(a), RUSH_OUTPUTS(results[0]), RUSH_SAVED(a)));
    if (outcomes->count > 0)
        RUSH_TRY(RUSH_ON_DEVICE(
            ctx, rush_cpu_determinant(ctx, lu, pivots, outcomes, results[0], results[1]),
            rush_cuda_determinant(ctx, lu, pivots, outcomes, results[0], results[1])));
    return rush_report_outcomes(ctx, outcomes, "a", 2, results, info);
}

rush_status rush_det(rush_context *ctx, const rush_tensor *a, rush_tensor **det,
                     rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_determinant(ctx, a, false, det, NULL, info), det, info);
}

rush_status rush_slogdet(rush_context *ctx, const rush_tensor *a, rush_tensor **sign,
                         rush_tensor **log_abs, rush_tensor **info) {
    RUSH_RETURN_TENSORS(ctx, checked_determinant(ctx, a, true, sign, log_abs, info), sign, log_abs,
                        info);
}
