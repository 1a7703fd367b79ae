/* QR and SVD of rows spread over ranks, by TSQR (Demmel, Grigori, Hoemmen and Langou, 2012).
 *
 * Each rank factors its rows, and R factors are stacked and factored in pairs up a binomial tree.
 * Rank 0 alone takes the SVD of the last, so all ranks get the same bits whatever their hardware.
 * The left vectors then go down the tree, multiplied at each node by the Q that it kept. */
#include <float.h>
#include <math.h>

#include "collective.h"

/* A column of 2^63 complex numbers has a norm under 2^32 times its largest part. */
#define HEADROOM 0x1p-36
#define MOST_LEVELS 31

typedef struct tree {
    rush_mpi_call *call;
    rush_dtype dtype;
    int64_t columns;
    /* On the wire. It has room for any message, so that a rank that has failed can still talk. */
    rush_tensor *mailbox;
    /* This rank has a child at a distance of 2^level, if there is that rank, for these levels. */
    int levels;
    rush_tensor *q[MOST_LEVELS];
} tree;

/* The rows of the R of `count` ranks from `first` on. */
static int64_t order_of(const tree *t, int first, int64_t count) {
    const rush_mpi_group *group = t->call->group;
    int64_t order = 0;
    for (int rank = first; rank < group->size && rank - first < count; rank++) {
        const int64_t rows = group->reports[rank].rows;
        order = rows < t->columns - order ? order + rows : t->columns;
    }
    return order;
}

static rush_tensor *mailbox_view(const tree *t, int64_t rows, int64_t columns) {
    rush_context *wire = t->call->wire;
    const int64_t shape[] = {rows, columns};
    rush_tensor *view = NULL;
    RUSH_MPI_STEP_ON(t->call, wire, rush_slice, t->mailbox, 0, 0, rows * columns, 1, &view);
    RUSH_MPI_STEP_ON(t->call, wire, rush_view, view, 2, shape, &view);
    return view;
}

/* Sends `matrix`, or gives the one that arrives. */
static rush_tensor *pass(const tree *t, rush_mpi_motion motion, int peer, rush_tensor *matrix,
                         int64_t rows, int64_t columns) {
    rush_mpi_call *call = t->call;
    const bool sends =
        motion == RUSH_MPI_SEND || (motion == RUSH_MPI_SPREAD && peer == call->group->rank);
    rush_tensor *view = mailbox_view(t, rows, columns);
    if (sends) {
        const rush_tensor *carried = rush_mpi_to_wire(call, matrix);
        RUSH_MPI_STEP_ON(call, call->wire, rush_copy, view, carried);
    }
    rush_mpi_wait(call);
    rush_mpi_move(call, motion, peer, rush_tensor_data(t->mailbox),
                  (size_t)(rows * columns) * rush_dtype_size(t->dtype));
    if (!sends)
        RUSH_MPI_STEP(call, rush_contiguous, rush_mpi_from_wire(call, view), &matrix);
    return matrix;
}

static bool is_single(rush_dtype dtype) {
    return dtype == RUSH_F32 || dtype == RUSH_C64;
}

/* A GPU context may round single-precision products to TF32, which factors cannot afford. */
static rush_tensor *product(const tree *t, rush_tensor *a, rush_tensor *b) {
    rush_mpi_call *call = t->call;
    const bool widen = is_single(t->dtype) && !rush_mpi_is_cpu(call->ctx);
    const rush_dtype wide = t->dtype == RUSH_F32 ? RUSH_F64 : RUSH_C128;
    if (widen) {
        RUSH_MPI_STEP(call, rush_cast, a, wide, &a);
        RUSH_MPI_STEP(call, rush_cast, b, wide, &b);
    }
    RUSH_MPI_STEP(call, rush_matmul, a, b, &a);
    if (widen)
        RUSH_MPI_STEP(call, rush_cast, a, t->dtype, &a);
    return a;
}

/* From this rank's R, that of its subtree. */
static rush_tensor *climb(tree *t, rush_tensor *r, bool wants_left) {
    const int rank = t->call->group->rank, size = t->call->group->size;
    int64_t span = 1;
    for (; span < size && !(rank & span); span *= 2, t->levels++) {
        if (rank + span >= size)
            continue;
        const int child = (int)(rank + span);
        const rush_tensor *pair[] = {
            r, pass(t, RUSH_MPI_RECEIVE, child, NULL, order_of(t, child, span), t->columns)};
        rush_tensor *stacked = NULL;
        RUSH_MPI_STEP(t->call, rush_concatenate, 2, pair, 0, &stacked);
        RUSH_MPI_STEP(t->call, rush_qr, stacked, NULL, wants_left ? &t->q[t->levels] : NULL, &r,
                      NULL);
    }
    if (rank > 0)
        (void)pass(t, RUSH_MPI_SEND, (int)(rank - span), r, order_of(t, rank, span), t->columns);
    return r;
}

/* From rank 0's `factor`, what this rank's own Q is to be multiplied by. */
static rush_tensor *descend(const tree *t, rush_tensor *factor, int64_t k) {
    const int rank = t->call->group->rank;
    int64_t span = (int64_t)1 << t->levels;
    if (rank > 0)
        factor = pass(t, RUSH_MPI_RECEIVE, (int)(rank - span), NULL, order_of(t, rank, span), k);
    for (int level = t->levels - 1; level >= 0; level--) {
        span /= 2;
        if (rank + span >= t->call->group->size)
            continue;
        const int child = (int)(rank + span);
        const int64_t own = order_of(t, rank, span);
        rush_tensor *both = product(t, t->q[level], factor), *theirs = NULL;
        RUSH_MPI_STEP(t->call, rush_slice, both, 0, 0, own, 1, &factor);
        RUSH_MPI_STEP(t->call, rush_slice, both, 0, own, INT64_MAX, 1, &theirs);
        (void)pass(t, RUSH_MPI_SEND, child, theirs, order_of(t, child, span), k);
    }
    return factor;
}

static bool agree_on_matrix(rush_mpi_call *call, const rush_tensor *a) {
    const rush_dtype dtype = rush_tensor_dtype(a);
    (void)rush_mpi_check_input(call, a, "a");
    if (!is_single(dtype) && dtype != RUSH_F64 && dtype != RUSH_C128)
        rush_mpi_fail(call, RUSH_ERR_DTYPE, "a is %s, but must be f32, f64, c64 or c128",
                      rush_dtype_name(dtype));
    if (rush_tensor_rank(a) != 2)
        rush_mpi_fail(call, RUSH_ERR_SHAPE, "a has %d dimensions, but needs 2",
                      rush_tensor_rank(a));
    if (rush_mpi_well(call)) {
        call->report.rows = rush_tensor_shape(a)[0];
        rush_mpi_describe(call, RUSH_MPI_TYPES, " on %s", rush_dtype_name(dtype));
        rush_mpi_describe(call, RUSH_MPI_SHAPES, " with %lld columns",
                          (long long)rush_tensor_shape(a)[1]);
    }
    return rush_mpi_agree(call);
}

/* The results are Q, nothing and R, or U, S and Vᴴ. */
enum { LEFT, VALUES, RIGHT, FACTORS };

/* Whether the tree could overflow on `r`, or the QR that gave it has. */
static bool is_near_overflow(const tree *t, const rush_tensor *r) {
    rush_tensor *norm = NULL;
    rush_scalar largest = {0};
    RUSH_MPI_STEP(t->call, rush_vector_norm, r, 0, NULL, 0, INFINITY, &norm);
    RUSH_MPI_STEP(t->call, rush_item, norm, &largest);
    return !(largest.real <= HEADROOM * (is_single(t->dtype) ? FLT_MAX : DBL_MAX));
}

/* One rank needs no tree, and rush_svd forms U without forming Q. */
static void factor_alone(rush_mpi_call *call, const rush_tensor *a, bool svd, bool wants_left,
                         rush_tensor **factors) {
    rush_tensor **left = wants_left ? &factors[LEFT] : NULL;
    if (svd)
        RUSH_MPI_STEP(call, rush_svd, a, NULL, left, &factors[VALUES], &factors[RIGHT], NULL);
    else
        RUSH_MPI_STEP(call, rush_qr, a, NULL, left, &factors[RIGHT], NULL);
    rush_mpi_wait(call);
}

/* Replaces rank 0's R, in `factors`, by the first `k` triplets of its SVD. The values are a row of
 * the matrix's type, to fit the mailbox. */
static void decompose_root(const tree *t, int64_t k, bool wants_left, rush_tensor **factors) {
    rush_mpi_call *call = t->call;
    rush_tensor *u = NULL, *s = NULL, *vh = NULL;
    RUSH_MPI_STEP(call, rush_svd, factors[RIGHT], NULL, wants_left ? &u : NULL, &s, &vh, NULL);
    if (wants_left)
        RUSH_MPI_STEP(call, rush_slice, u, 1, 0, k, 1, &factors[LEFT]);
    RUSH_MPI_STEP(call, rush_slice, s, 0, 0, k, 1, &s);
    RUSH_MPI_STEP(call, rush_unsqueeze, s, 0, &s);
    RUSH_MPI_STEP(call, rush_cast, s, t->dtype, &factors[VALUES]);
    RUSH_MPI_STEP(call, rush_slice, vh, 0, 0, k, 1, &vh);
    RUSH_MPI_STEP(call, rush_contiguous, vh, &factors[RIGHT]);
}

/* A NULL `top` means all. */
static void factor(rush_mpi_call *call, const rush_tensor *a, bool svd, const int64_t *top,
                   bool wants_left, rush_tensor **factors) {
    if (top)
        rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, " with k = %lld", (long long)*top);
    rush_mpi_describe(call, RUSH_MPI_ARGUMENTS, " %s %s", wants_left ? "for" : "without",
                      svd ? "u" : "q");
    if (!agree_on_matrix(call, a))
        return;
    const rush_mpi_group *group = call->group;
    if (group->size == 1 && !top) {
        factor_alone(call, a, svd, wants_left, factors);
        return;
    }
    tree t = {.call = call, .dtype = rush_tensor_dtype(a), .columns = rush_tensor_shape(a)[1]};
    const int64_t order = order_of(&t, 0, group->size), k = top ? *top : order;
    const int64_t room[] = {order, t.columns};
    if (k < 0 || k > order)
        rush_mpi_fail(call, RUSH_ERR_SHAPE, "k is %lld, outside 0 to min(m, n) = %lld",
                      (long long)k, (long long)order);
    RUSH_MPI_STEP_ON(call, call->wire, rush_zeros, t.dtype, 2, room, &t.mailbox);
    RUSH_MPI_STEP_ON(call, call->wire, rush_view, t.mailbox, 1,
                     (int64_t[]){rush_tensor_count(t.mailbox)}, &t.mailbox);
    /* This refuses what is not finite, and R shows the scale, so `a` needs no pass of its own. */
    rush_tensor *own_q = NULL, *own_r = NULL;
    RUSH_MPI_STEP(call, rush_qr, a, NULL, wants_left ? &own_q : NULL, &own_r, NULL);
    call->report.near_overflow = is_near_overflow(&t, own_r);
    if (!rush_mpi_agree(call))
        return;

    bool shrinks = false;
    for (int rank = 0; rank < group->size; rank++)
        shrinks |= group->reports[rank].near_overflow;
    if (shrinks) {
        rush_tensor *shrunk = NULL;
        rush_tensor_release(own_q);
        RUSH_MPI_STEP(call, rush_multiply_scalar, a, &(rush_scalar){.real = HEADROOM}, &shrunk);
        RUSH_MPI_STEP(call, rush_qr, shrunk, NULL, wants_left ? &own_q : NULL, &own_r, NULL);
    }
    factors[RIGHT] = climb(&t, own_r, wants_left);
    if (group->rank == 0 && svd)
        decompose_root(&t, k, wants_left, factors);
    else if (group->rank == 0 && wants_left)
        RUSH_MPI_STEP(call, rush_eye, t.dtype, k, k, 0, &factors[LEFT]);

    factors[RIGHT] = pass(&t, RUSH_MPI_SPREAD, 0, factors[RIGHT], k, t.columns);
    if (svd) {
        rush_tensor *values = pass(&t, RUSH_MPI_SPREAD, 0, factors[VALUES], 1, k);
        RUSH_MPI_STEP(call, rush_select, values, 0, 0, &values);
        RUSH_MPI_STEP(call, rush_real, values, &factors[VALUES]);
    }
    if (wants_left)
        factors[LEFT] = product(&t, own_q, descend(&t, factors[LEFT], k));
    rush_tensor **scaled = &factors[svd ? VALUES : RIGHT];
    if (shrinks)
        RUSH_MPI_STEP(call, rush_multiply_scalar, *scaled, &(rush_scalar){.real = 1 / HEADROOM},
                      scaled);
    rush_mpi_wait(call);
}

static rush_status factor_into(const char *function, rush_context *ctx, rush_mpi_group *group,
                               const rush_tensor *a, bool svd, const int64_t *top,
                               rush_tensor **const *outputs) {
    rush_mpi_call call;
    rush_tensor *factors[FACTORS] = {NULL};
    if (rush_mpi_begin(&call, function, ctx, group))
        factor(&call, a, svd, top, outputs[LEFT] != NULL, factors);
    for (int i = 0; i < FACTORS; i++)
        if (!outputs[i])
            factors[i] = NULL;
    const rush_status status = rush_mpi_end(&call, FACTORS, factors);
    for (int i = 0; i < FACTORS; i++)
        if (outputs[i])
            *outputs[i] = factors[i];
    return status;
}

rush_status rush_mpi_qr(rush_context *ctx, rush_mpi_group *group, const rush_tensor *a,
                        rush_tensor **q, rush_tensor **r) {
    return factor_into(__func__, ctx, group, a, false, NULL, (rush_tensor * *const[]){q, NULL, r});
}

rush_status rush_mpi_svd(rush_context *ctx, rush_mpi_group *group, const rush_tensor *a,
                         rush_tensor **u, rush_tensor **s, rush_tensor **vh) {
    return factor_into(__func__, ctx, group, a, true, NULL, (rush_tensor * *const[]){u, s, vh});
}

rush_status rush_mpi_svd_top_k(rush_context *ctx, rush_mpi_group *group, const rush_tensor *a,
                               int64_t k, rush_tensor **u, rush_tensor **s, rush_tensor **vh) {
    return factor_into(__func__, ctx, group, a, true, &k, (rush_tensor * *const[]){u, s, vh});
}
