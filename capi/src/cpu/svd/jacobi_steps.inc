/* The steps of jacobi.inc, for columns of JACOBI_LENGTH elements or, if that is 0, of any length.
 * In the shortest columns, counting through a loop would be half of the work. The arithmetic is the
 * same either way. */
#define STEP(name) RUSH_JOIN(NAME(name), JACOBI_LENGTH)
#if JACOBI_LENGTH
#define LENGTH_OF(job) JACOBI_LENGTH
/* R has as many rows as B here, of which those past its order stay zero. */
#define RIGHT_LENGTH_OF(job) JACOBI_LENGTH
#define EACH_ROW(i, length) SIMD_UNROLL for (int64_t i = 0; (i) < (length); (i)++)
#else
#define LENGTH_OF(job) (job)->length
#define RIGHT_LENGTH_OF(job) (job)->columns
#define EACH_ROW(i, length) for (int64_t i = 0; (i) < (length); (i)++)
#endif

/* Scales each matrix, or notes that it is not finite, and starts R as the identity. */
static SIMD_TARGET void STEP(jacobi_start)(const jacobi_job *job, PACK *b, int64_t count,
                                           VEC *scales, MASK *outcomes) {
    const int64_t length = LENGTH_OF(job), columns = job->columns, pitch = job->pitch;
    const PACK zero = pack_real((VEC){0});
    for (int64_t group = 0; group < count; group++, b += job->a.pack_group_step) {
        PACK *const end = b + columns * pitch;
        PACK_SURVEY survey = pack_survey_start();
        for (const PACK *x = b; x < end; x += pitch)
            EACH_ROW(i, length) pack_survey_add(&survey, x[i]);
        const MASK bad = pack_survey_end(survey, &scales[group]);
        const VEC scale = scales[group], boost = vec_splat(RUSH_JACOBI_BOOST);
        outcomes[group] = bad & RUSH_ERR_NOT_FINITE;
        for (PACK *x = b, *one = b + length; x < end; x += pitch, one += pitch + 1) {
            EACH_ROW(i, length) {
                x[i] = pack_select(bad, zero, pack_scale(pack_scale(x[i], scale), boost));
            }
            x[job->rotated] = zero;
            if (!job->wants_right)
                continue;
            EACH_ROW(i, RIGHT_LENGTH_OF(job)) x[length + i] = zero;
            *one = pack_real(vec_splat(1));
        }
    }
}

/* Starts the rotation that makes x and y orthogonal and x the longer, and gives the lanes that need
 * it. Sorting as it goes makes the method converge sooner (de Rijk, SIAM J. Sci. Stat. Comput.
 * 10(2), 1989). */
SIMD_INLINE MASK STEP(jacobi_measure)(PACK *x, PACK *y, int64_t length, REAL tolerance_squared,
                                      NAME(jacobi_rotation) * rotation) {
    const VEC zero = {0};
    PACK xx = pack_real(zero), yy = xx, by_re = xx, by_im = xx;
    EACH_ROW(i, length) {
        const VEC x_im = pack_im(x[i]), y_im = pack_im(y[i]);
        xx = NAME(jacobi_add_squares)(xx, x[i]);
        yy = NAME(jacobi_add_squares)(yy, y[i]);
        by_re =
            pack_make(vec_fma(x[i].re, y[i].re, by_re.re), vec_fma(x[i].re, y_im, pack_im(by_re)));
        by_im = pack_make(vec_fma(x_im, y_im, by_im.re), vec_fma(-x_im, y[i].re, pack_im(by_im)));
    }
    const PACK xy = IS_COMPLEX ? pack_add(by_re, by_im) : by_re;
    const VEC x_square = NAME(jacobi_total)(xx), y_square = NAME(jacobi_total)(yy);
    const MASK turn = (pack_add_abs2(zero, xy) > tolerance_squared * x_square * y_square) &
                      (vec_min(x_square, y_square) > JACOBI_NOISE);
    /* The other lanes get numbers that lead to exactly no turn. */
    const VEC half_gap = (x_square - y_square) * (REAL)0.5;
    rotation->c.re = vec_select(turn, half_gap, vec_copy_sign(vec_splat(1), half_gap));
    rotation->s = pack_select(turn, xy, pack_real(zero));
    rotation->x = x;
    rotation->y = y;
    return turn | (y_square > x_square);
}

SIMD_INLINE void STEP(jacobi_rotate)(const jacobi_job *job, const NAME(jacobi_rotation) * by) {
    enum { step = JACOBI_LENGTH ? JACOBI_LENGTH : IS_COMPLEX ? 1 : 2 };
    const PACK c = by->c, s = by->s;
    PACK *x = by->x, *y = by->y;
    const int64_t rotated = job->rotated;
    int64_t done = 0;
    do {
        SIMD_UNROLL for (int64_t i = 0; i < step; i++) {
            const PACK old_x = x[done + i], old_y = y[done + i];
            x[done + i] = pack_fma(pack_negate(pack_conj(s)), old_y, pack_mul(c, old_x));
            y[done + i] = pack_fma(s, old_x, pack_mul(pack_conj(c), old_y));
        }
        done += step;
    } while (done < rotated);
}

/* Visits every pair of columns of each group once, and notes the lanes that changed. Pairs with the
 * same sum of numbers are independent, and in order of that sum they act as they would row by row.
 * Whether a pair needs a rotation cannot be predicted, so those that do are listed first. */
static SIMD_TARGET void STEP(jacobi_sweep)(const jacobi_job *job, PACK *const *groups,
                                           int64_t count, REAL tolerance,
                                           NAME(jacobi_rotation) * rotations, MASK *changed) {
    const int64_t length = LENGTH_OF(job), columns = job->columns, pitch = job->pitch;
    for (int64_t sum = 1; sum <= 2 * columns - 3; sum++) {
        int64_t listed = 0;
        for (int64_t p = rush_max64(0, sum - columns + 1); 2 * p < sum; p++)
            for (int64_t group = 0; group < count; group++) {
                const MASK needed = STEP(jacobi_measure)(groups[group] + p * pitch,
                                                         groups[group] + (sum - p) * pitch, length,
                                                         tolerance * tolerance, rotations + listed);
                changed[group] |= needed;
                listed += vec_any(needed);
            }
        for (int64_t i = 0; i < listed; i++)
            NAME(jacobi_find_run)(rotations + i);
        for (int64_t i = 0; i < listed + JACOBI_ANGLES_AHEAD; i++) {
            if (i < listed)
                NAME(jacobi_find_angle)(rotations + i);
            if (i >= JACOBI_ANGLES_AHEAD)
                STEP(jacobi_rotate)(job, rotations + i - JACOBI_ANGLES_AHEAD);
        }
    }
}

/* The sign rule for one vector of Vᴴ. Gives the phase by which to multiply its partner in U. Adding
 * zero turns -0, whose sign the other lanes can decide, into 0. */
SIMD_INLINE PACK STEP(jacobi_fix_sign)(PACK *x, int64_t length) {
    const VEC zero = {0};
    VEC largest = zero, place = zero;
    EACH_ROW(i, length) largest = vec_max(pack_add_abs2(zero, x[i]), largest);
    largest *= (REAL)(RUSH_LEAD_SHARE * RUSH_LEAD_SHARE);
    PACK lead = pack_real(zero);
    EACH_ROW(from_end, length) {
        const int64_t i = length - 1 - from_end;
        const MASK enough = pack_add_abs2(zero, x[i]) >= largest;
        lead = pack_select(enough, x[i], lead);
        place = vec_select(enough, vec_splat((REAL)i), place);
    }
    const PACK phase = IS_COMPLEX ? pack_scale(lead, 1 / vec_sqrt(pack_add_abs2(zero, lead)))
                                  : pack_real(vec_copy_sign(vec_splat(1), lead.re));
    EACH_ROW(i, length) {
        const PACK turned = pack_fma(pack_conj(phase), x[i], pack_real(zero));
        x[i] = pack_make(turned.re, vec_select(place == (REAL)i, zero, pack_im(turned)));
    }
    return phase;
}

/* Turns orthogonal columns into the results. */
static SIMD_TARGET void STEP(jacobi_finish)(const jacobi_job *job, PACK *b, int64_t count,
                                            const VEC *scales, VEC *values) {
    const int64_t length = LENGTH_OF(job), right_length = RIGHT_LENGTH_OF(job);
    const int64_t columns = job->columns, pitch = job->pitch, size = job->a.pack_group_step;
    const bool wide = job->wide, wants_left = job->wants_left, wants_right = job->wants_right;
    for (int64_t group = 0; group < count; group++) {
        const VEC inverse_scale = 1 / scales[group];
        for (int64_t j = 0; j < job->left_columns; j++) {
            PACK *x = b + group * size + j * pitch;
            VEC square = {0};
            if (j < columns) {
                PACK sums = pack_real(square);
                EACH_ROW(i, length) sums = NAME(jacobi_add_squares)(sums, x[i]);
                square = NAME(jacobi_total)(sums);
                const VEC norm = vec_sqrt(square), factor = 1 / norm;
                *values++ = norm * (1 / (REAL)RUSH_JACOBI_BOOST) * inverse_scale;
                if (wants_left)
                    EACH_ROW(i, length) x[i] = pack_scale(x[i], factor);
            }
            const MASK missing = square <= JACOBI_NOISE;
            if (wants_left && vec_any(missing))
                NAME(jacobi_complete)(job, b + group * size, j, &missing);
        }
    }
    if (!wants_left && !wants_right)
        return;

    for (int64_t j = 0; j < (wide ? job->left_columns : columns); j++) {
        const bool has_partner = wide ? wants_right && j < columns : wants_left;
        for (int64_t group = 0; group < count; group++) {
            PACK *left = b + group * size + j * pitch, *right = left + length;
            if (IS_COMPLEX && wants_right && j < columns)
                EACH_ROW(i, right_length) right[i] = pack_conj(right[i]);
            const PACK phase =
                STEP(jacobi_fix_sign)(wide ? left : right, wide ? length : right_length);
            PACK *partner = wide ? right : left;
            const int64_t partner_length = wide ? right_length : length;
            if (has_partner)
                EACH_ROW(i, partner_length) {
                    partner[i] = pack_fma(phase, partner[i], pack_real((VEC){0}));
                }
        }
    }
}

static const NAME(jacobi_steps)
    STEP(jacobi_steps) = {STEP(jacobi_start), STEP(jacobi_sweep), STEP(jacobi_finish)};

#undef STEP
#undef LENGTH_OF
#undef RIGHT_LENGTH_OF
#undef EACH_ROW
#undef JACOBI_LENGTH
