/* The kernel of jacobi.c for one type and level. Nothing that is done to a lane depends on another:
 * a lane that has converged only meets the identity. */

/* Columns x and y become c x - conj(s) y and s x + conj(c) y. Until the angle is found, `c` holds
 * half of |x|² - |y|² and then the run, and `s` the product of the columns. */
typedef struct NAME(jacobi_rotation) {
    PACK c, s;
    PACK *x, *y;
} NAME(jacobi_rotation);

/* Each works on `count` groups: see jacobi_steps.inc. */
typedef struct NAME(jacobi_steps) {
    void (*start)(const jacobi_job *job, PACK *b, int64_t count, VEC *scales, MASK *outcomes);
    void (*sweep)(const jacobi_job *job, PACK *const *groups, int64_t count, REAL tolerance,
                  NAME(jacobi_rotation) * rotations, MASK *changed);
    void (*finish)(const jacobi_job *job, PACK *b, int64_t count, const VEC *scales, VEC *values);
} NAME(jacobi_steps);

/* A column whose squared norm is no more than this is rounding noise, which may never become
 * orthogonal to the others. It is left out, and its vector of L is made up afterwards. */
#define JACOBI_NOISE                                                                               \
    (REAL_EPSILON * REAL_EPSILON * (RUSH_JACOBI_BOOST / 16.0F) * (RUSH_JACOBI_BOOST / 16.0F))

/* A squared norm, summed by parts so that a long column does not wait for each in turn. The sweeps
 * and the results sum alike, or the singular values could come out of order. */
SIMD_INLINE PACK NAME(jacobi_add_squares)(PACK sums, PACK x) {
    return pack_make(vec_fma(x.re, x.re, sums.re), vec_fma(pack_im(x), pack_im(x), pack_im(sums)));
}

SIMD_INLINE VEC NAME(jacobi_total)(PACK sums) {
    return IS_COMPLEX ? sums.re + pack_im(sums) : sums.re;
}

/* An angle is found in two steps, as the processor cannot look past two roots and a division. The
 * tangent of the smaller angle is the product over this run, which has the sign of the gap. */
SIMD_INLINE void NAME(jacobi_find_run)(NAME(jacobi_rotation) * rotation) {
    const VEC half_gap = rotation->c.re;
    const VEC root = vec_sqrt(pack_add_abs2(half_gap * half_gap, rotation->s));
    rotation->c.re = half_gap + vec_copy_sign(root, half_gap);
}

SIMD_INLINE void NAME(jacobi_find_angle)(NAME(jacobi_rotation) * rotation) {
    const VEC run = vec_abs(rotation->c.re), overlap = pack_add_abs2((VEC){0}, rotation->s);
    const VEC inverse = 1 / vec_sqrt(vec_fma(run, run, overlap));
    const PACK cosine = pack_real(run * inverse), sine = pack_scale(rotation->s, inverse);
    const MASK swap = rotation->c.re < 0;
    rotation->c = pack_select(swap, sine, cosine);
    rotation->s = pack_negate(pack_select(swap, cosine, sine));
}

/* In the lanes `missing`, makes column j a unit vector orthogonal to those before it. It starts
 * from the axis that they cover least, and two passes of Gram-Schmidt are then enough. */
static SIMD_TARGET __attribute__((noinline)) void
NAME(jacobi_complete)(const jacobi_job *job, PACK *b, int64_t j, const MASK *lanes) {
    const MASK missing = *lanes;
    const int64_t length = job->length, pitch = job->pitch;
    const VEC zero = {0};
    PACK *x = b + j * pitch;
    VEC least = vec_splat(2), axis = zero, square = zero;
    for (int64_t i = 0; i < length; i++) {
        VEC cover = zero;
        for (const PACK *other = b; other < x; other += pitch)
            cover = pack_add_abs2(cover, other[i]);
        axis = vec_select(cover < least, vec_splat((REAL)i), axis);
        least = vec_min(cover, least);
    }
    for (int64_t i = 0; i < length; i++)
        x[i] =
            pack_select(missing, pack_real(vec_select(axis == (REAL)i, vec_splat(1), zero)), x[i]);
    for (int64_t step = 0; step < 2 * j; step++) {
        const PACK *other = b + (step < j ? step : step - j) * pitch;
        PACK share = pack_real(zero);
        for (int64_t i = 0; i < length; i++)
            share = pack_fma(pack_conj(other[i]), x[i], share);
        share = pack_select(missing, pack_negate(share), pack_real(zero));
        for (int64_t i = 0; i < length; i++)
            x[i] = pack_fma(share, other[i], x[i]);
    }
    for (int64_t i = 0; i < length; i++)
        square = pack_add_abs2(square, x[i]);
    const VEC factor = vec_select(missing, 1 / vec_sqrt(square), vec_splat(1));
    for (int64_t i = 0; i < length; i++)
        x[i] = pack_scale(x[i], factor);
}

/* Complex numbers and the widest vectors do more in each turn of a loop, and gain too little for
 * the size of the code. */
#define JACOBI_UNROLLS (!IS_COMPLEX && (SIMD_LEVEL == SIMD_AVX2 || SIMD_LEVEL == SIMD_NEON))

#define JACOBI_LENGTH 0
#include "cpu/svd/jacobi_steps.inc"

#if JACOBI_UNROLLS
#define JACOBI_LENGTH 3
#include "cpu/svd/jacobi_steps.inc"
#define JACOBI_LENGTH 4
#include "cpu/svd/jacobi_steps.inc"
#endif

static const NAME(jacobi_steps) * NAME(jacobi_steps_for)(const jacobi_job *job) {
#if JACOBI_UNROLLS
    if (job->length == 3)
        return &RUSH_JOIN(NAME(jacobi_steps), 3);
    if (job->length == 4)
        return &RUSH_JOIN(NAME(jacobi_steps), 4);
#endif
    (void)job;
    return &RUSH_JOIN(NAME(jacobi_steps), 0);
}

static SIMD_TARGET void NAME(jacobi_svd)(void *user, int64_t begin, int64_t end, int worker) {
    const jacobi_job *job = user;
    const NAME(jacobi_steps) *steps = NAME(jacobi_steps_for)(job);
    const int64_t size = job->a.pack_group_step;
    PACK *b = (PACK *)(job->scratch + worker * job->worker_bytes);
    /* The rotations of a sweep, and after the last one the singular values. */
    void *spare = b + job->groups * size;
    const REAL likely_error = (2 + REAL_MATH(sqrt)((REAL)job->length)) * REAL_EPSILON;
    const REAL worst_error = (REAL)(4 + job->length) * REAL_EPSILON;

    for (int64_t next = begin; next < end; next += job->groups) {
        const int64_t groups = rush_min64(job->groups, end - next), first = next * LANES;
        MASK outcomes[JACOBI_MOST_GROUPS], changed[JACOBI_MOST_GROUPS];
        VEC scales[JACOBI_MOST_GROUPS];
        /* The groups that have yet to converge. `changed` follows this list. */
        PACK *active[JACOBI_MOST_GROUPS];
        int64_t active_count = groups;
        rush_lanes_load(&job->a, first, groups, b);
        steps->start(job, b, groups, scales, outcomes);
        for (int64_t group = 0; group < groups; group++) {
            active[group] = b + group * size;
            changed[group] = (MASK){0};
        }

        for (int sweep = 1; active_count > 0; sweep++) {
            const REAL tolerance = sweep <= RUSH_JACOBI_SWEEPS / 2 ? likely_error : worst_error;
            /* Memory is read and written in bursts, which the processor cannot foresee. */
            if (sweep == 1 && next + groups < end)
                rush_lanes_prefetch(&job->a, first + groups * LANES, groups);
            if ((sweep == 2 && job->wants_left) || (sweep == 3 && job->wants_right))
                rush_lanes_prefetch(sweep == 2 ? &job->left : &job->right, first, groups);
            steps->sweep(job, active, active_count, tolerance, spare, changed);
            if (sweep == RUSH_JACOBI_SWEEPS)
                break;
            int64_t kept = 0;
            for (int64_t i = 0; i < active_count; i++) {
                active[kept] = active[i];
                kept += vec_any(changed[i]);
                changed[i] = (MASK){0};
            }
            active_count = kept;
        }
        for (int64_t i = 0; i < active_count; i++)
            outcomes[(active[i] - b) / size] |= changed[i] & RUSH_ERR_NO_CONVERGENCE;

        steps->finish(job, b, groups, scales, spare);
        rush_lanes_store(&job->s, first, groups, spare);
        if (job->wants_left)
            rush_lanes_store(&job->left, first, groups, b);
        if (job->wants_right)
            rush_lanes_store(&job->right, first, groups, b + job->length);
        const int64_t present = rush_min64(groups * LANES, job->count - first);
        for (size_t i = 0; i < (size_t)present; i++)
            job->outcomes[first + (int64_t)i] = (int32_t)outcomes[i / LANES][i % LANES];
    }
}

#undef JACOBI_NOISE
#undef JACOBI_UNROLLS
