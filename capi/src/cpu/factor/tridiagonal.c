/* Implicit QR iteration with Wilkinson's shift (Golub and Van Loan, Matrix Computations, 8.3). It
 * runs in f64 for every type. The vectors of a large matrix come from divide and conquer. */
#include "cpu/factor/tridiagonal.h"

#include "cpu/lanes.h"
#include "cpu/rotations.h"
#include "cpu/svd/bidiagonal.h"

/* The cap on sweeps for each eigenvalue; under two are usual. */
#define TRIDIAGONAL_SWEEPS_EACH 30
/* The widest strip of any level. */
#define TRIDIAGONAL_STRIP_BYTES (RUSH_STRIP_VECTORS * 64)

/* One step on rows 0 to `last`, where no element of `e` is zero. */
static void tridiagonal_sweep(double *d, double *e, int64_t last, rush_rotation *rotations) {
    const double gap = (d[last - 1] - d[last]) / (2 * e[last - 1]);
    const double shift = d[last] - e[last - 1] / (gap + copysign(sqrt(gap * gap + 1), gap));
    /* `moved` is what the previous rotation took from the diagonal element that comes next. */
    double ahead = d[0] - shift, moved = 0;
    rush_rotation r = {1, 1};
    for (int64_t i = 0; i < last; i++) {
        const double beside = r.c * e[i], diagonal = d[i] - moved;
        double length;
        r = rotations[i] = rush_rotation_onto_axis(ahead, r.s * e[i], &length);
        if (i > 0)
            e[i - 1] = length;
        const double mixed = (d[i + 1] - diagonal) * r.s + 2 * r.c * beside;
        moved = r.s * mixed;
        d[i] = diagonal + moved;
        ahead = r.c * mixed - beside;
    }
    d[last] -= moved;
    e[last - 1] = ahead;
}

static bool iterate_tridiagonal(double *d, double *e, rush_rotation_queue *queue) {
    const int64_t n = queue->size;
    double norm = 0;
    for (int64_t i = 0; i < n; i++)
        norm = fmax(norm, fabs(d[i]) + (i + 1 < n ? fabs(e[i]) : 0));
    /* An element below the spacing of the f64 diagonal is lost from the shift, and never shrinks.
     */
    const double negligible = norm * (queue->dtype == RUSH_F32 ? FLT_EPSILON / 4 : DBL_EPSILON);

    int64_t sweeps_left = TRIDIAGONAL_SWEEPS_EACH * n;
    for (int64_t last = n - 1; last > 0;) {
        int64_t first = last;
        while (first > 0 && fabs(e[first - 1]) > negligible)
            first--;
        if (first == last) {
            last--;
            continue;
        }
        if (sweeps_left-- == 0)
            return false;
        tridiagonal_sweep(d + first, e + first, last - first, queue->rotations[0] + queue->count);
        rush_rotations_add(queue, first, last);
    }
    return true;
}

/* Sorts `d`, and notes where each value came from. Next to the rest, even n² steps are nothing. */
static void sort_eigenvalues(double *d, int64_t *origins, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        const double value = d[i];
        int64_t place = i;
        for (; place > 0 && d[place - 1] > value; place--) {
            d[place] = d[place - 1];
            origins[place] = origins[place - 1];
        }
        d[place] = value;
        origins[place] = i;
    }
}

static int64_t tridiagonal_strips_bytes(rush_dtype real, int64_t order) {
    return rush_round_up(order * rush_element_size(real), TRIDIAGONAL_STRIP_BYTES) * order;
}

/* Rotations are twice as fast in f32, but the secular equation is not. */
static bool suits_division(rush_dtype dtype, int64_t order) {
    return order >= (rush_dtype_real(dtype) == RUSH_F32 ? 640 : 256);
}

static rush_bidiagonal bidiagonal_of_order(const rush_context *ctx, int threads, rush_dtype dtype,
                                           int64_t n) {
    return (rush_bidiagonal){
        .ctx = ctx, .dtype = rush_dtype_real(dtype), .threads = threads, .size = n, .width = n};
}

/* Scaled and shifted to be positive definite, the matrix is Bᵀ B with B bidiagonal, and its
 * eigenvectors are the right singular vectors of B. They are as good as any other method's, which
 * also answers for a matrix within rounding of this one. The shift would cost small eigenvalues
 * their digits, so those are left to QR iteration. */
static void divide_for_vectors(const rush_crew *crew, const double *d, const double *e,
                               rush_submatrix vectors, int64_t *origins, char *scratch) {
    const int64_t n = vectors.rows;
    const int threads = crew->gemm_workspace ? 1 : crew->ctx->threads;
    rush_bidiagonal b = bidiagonal_of_order(crew->ctx, threads, vectors.dtype, n);
    b.d = (double *)rush_carve(&scratch, RUSH_F64, 1, n).data;
    b.e = (double *)rush_carve(&scratch, RUSH_F64, 1, n).data;
    b.vectors[1] = rush_carve(&scratch, b.dtype, n, n).data;
    b.work = scratch;

    /* Gershgorin's bounds on the eigenvalues. */
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < n; i++) {
        const double radius = (i > 0 ? fabs(e[i - 1]) : 0) + (i + 1 < n ? fabs(e[i]) : 0);
        low = fmin(low, d[i] - radius);
        high = fmax(high, d[i] + radius);
    }
    const double reach = fmax(fabs(low), fabs(high)), unit = reach > 0 ? reach : 1;
    for (int64_t i = 0; i < n; i++) {
        const double above = i > 0 ? b.e[i - 1] : 0;
        b.d[i] = sqrt((d[i] - low) / unit + 0.125 - above * above);
        b.e[i] = i + 1 < n ? e[i] / unit / b.d[i] : 0;
    }
    rush_bidiagonal_divide(&b);

    for (int64_t i = 0; i < n; i++)
        b.d[i] = fabs(b.d[i]);
    sort_eigenvalues(b.d, origins, n);
    for (int64_t top = 0; top < n; top += 8)
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = top; i < rush_min64(top + 8, n); i++)
                rush_submatrix_set(
                    vectors, i, j,
                    (rush_c128){rush_get_real(b.dtype, b.vectors[1], origins[j] * n + i), 0});
}

int64_t rush_tridiagonal_scratch_bytes(const rush_context *ctx, int threads, rush_dtype dtype,
                                       int64_t order, bool wants_vectors) {
    if (wants_vectors && suits_division(dtype, order)) {
        const rush_bidiagonal b = bidiagonal_of_order(ctx, threads, dtype, order);
        return rush_tridiagonal_scratch_bytes(ctx, threads, dtype, order, false) +
               2 * rush_carved_bytes(RUSH_F64, 1, order) +
               rush_carved_bytes(b.dtype, order, order) + rush_bidiagonal_divide_bytes(&b);
    }
    return rush_carved_bytes(RUSH_I64, 1, order) + rush_rotations_work_bytes(order) +
           (wants_vectors ? tridiagonal_strips_bytes(rush_dtype_real(dtype), order) : 0);
}

bool rush_tridiagonal_eigen(rush_crew *crew, double *d, double *e, rush_submatrix vectors,
                            char *scratch) {
    const rush_context *ctx = crew->ctx;
    const rush_dtype real = rush_dtype_real(vectors.dtype);
    const int64_t n = vectors.rows, width = RUSH_STRIP_VECTORS * rush_lane_count(ctx, real);
    int64_t *origins = (int64_t *)rush_carve(&scratch, RUSH_I64, 1, n).data;
    const bool divides = vectors.data && suits_division(real, n);
    if (divides)
        divide_for_vectors(crew, d, e, vectors, origins, scratch);
    void *strips = vectors.data && !divides ? scratch + rush_rotations_work_bytes(n) : NULL;
    rush_rotation_queue queue = {real, ctx->simd, ctx->threads, n, width, .vectors = {strips}};
    rush_rotations_start(&queue, scratch);
    if (!iterate_tridiagonal(d, e, &queue))
        return false;
    rush_rotations_apply(&queue);
    sort_eigenvalues(d, origins, n);

    for (int64_t i = 0; strips && i < n; i++) {
        const int64_t start = i / width * n * width + i % width;
        for (int64_t j = 0; j < n; j++)
            rush_submatrix_set(
                vectors, i, j,
                (rush_c128){rush_get_real(real, strips, start + origins[j] * width), 0});
    }
    return true;
}
