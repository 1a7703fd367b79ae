/* The loops of matrices.c for one type. Each job is parallel over the batch and, when there are few
 * matrices, over the lines of each. */

/* The largest of `so_far` and the parts of `count` elements; not finite if one of those is not. */
static REAL TYPED(largest_part)(int simd, const SCALAR *x, int64_t step, int64_t count,
                                REAL so_far) {
    if (step == 1 && count >= 16) {
        const REAL found = (REAL)rush_cpu_largest_in_run(simd, DTYPE, x, count);
        return found > so_far || isnan(found) ? found : so_far;
    }
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part <= IS_COMPLEX; part++) {
            const REAL found = REAL_MATH(fabs)(((const REAL *)(x + i * step))[part]);
            so_far = found > so_far || isnan(found) ? found : so_far;
        }
    return so_far;
}

static void TYPED(scan_lines)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    matrices_job *job = user;
    matrix_lines from = job->from;
    /* Whole lines without gaps are one run. */
    if (job->before && job->after && from.line_step == from.length * from.step) {
        from.data += begin * from.line_step * (int64_t)sizeof(SCALAR);
        from.length *= end - begin;
        begin = 0;
        end = 1;
    }
    REAL found = 0;
    for (int64_t line = begin; line < end; line++) {
        const SCALAR *x = (const SCALAR *)from.data + line * from.line_step;
        const int64_t first = job->before ? 0 : line + job->hermitian;
        const int64_t last =
            job->after ? from.length : rush_min64(line + !job->hermitian, from.length);
        if (first < last)
            found = TYPED(largest_part)(job->ctx->simd, x + first * from.step, from.step,
                                        last - first, found);
        if (job->hermitian) {
            const SCALAR diagonal = scalar_make(scalar_re(x[line * from.step]), 0);
            found = TYPED(largest_part)(job->ctx->simd, &diagonal, 1, 1, found);
        }
    }
    rush_share_largest(&job->largest, found);
}

static void TYPED(scan_matrices)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    matrices_job job = *(const matrices_job *)user;
    for (int64_t index = begin; index < end; index++) {
        job.from = lines_of(job.a, index, job.by_columns);
        /* A broadcast view can be too large to visit, and then the caller will run out of memory.
         */
        if (job.before && job.after && job.from.step == 0)
            job.from.length = rush_min64(job.from.length, 1);
        if (job.before && job.after && job.from.line_step == 0)
            job.from.lines = rush_min64(job.from.lines, 1);
        atomic_init(&job.largest, 0);
        if (job.from.length > 0)
            rush_parallel_for(job.ctx, job.from.lines, matrices_grain(job.from.length),
                              TYPED(scan_lines), &job);
        const double largest = rush_largest_shared(&job.largest);
        job.outcomes[index] = isfinite(largest) ? RUSH_OK : RUSH_ERR_NOT_FINITE;
        if (job.scales)
            ((REAL *)job.scales)[index] = (REAL)rush_cpu_scale_for(DTYPE, largest);
    }
}

/* Places `first` up to `last` of one line. */
static void TYPED(copy_stretch)(const matrices_job *job, int64_t line, int64_t first,
                                int64_t last) {
    static void (*const scale_run[])(REAL *, const REAL *, int64_t, REAL) =
        RUSH_SIMD_VARIANTS(REAL_TYPED(scale_run));
    const SCALAR *all = (const SCALAR *)job->from.data, *from = all + line * job->from.line_step;
    SCALAR *to = (SCALAR *)job->to.data + line * job->to.line_step;
    const int64_t to_step = job->to.step, from_step = job->from.step;
    const REAL scale = (REAL)job->scale;

    const int64_t begin = job->before ? first : rush_min64(rush_max64(first, line), last);
    const int64_t end = job->after ? last : rush_max64(rush_min64(last, line + 1), first);
    if (to_step == 1 && from_step == 1)
        scale_run[job->ctx->simd]((REAL *)(to + begin), (const REAL *)(from + begin),
                                  (end - begin) * (1 + IS_COMPLEX), scale);
    else
        for (int64_t i = begin; i < end; i++)
            to[i * to_step] = scalar_scale(from[i * from_step], scale);

    const int64_t rest = job->before ? end : first, rest_end = job->before ? last : begin;
    if (!job->hermitian && to_step == 1)
        memset(to + rest, 0, (size_t)(rest_end - rest) * sizeof *to);
    else
        for (int64_t i = rest; i < rest_end; i++)
            to[i * to_step] =
                job->hermitian
                    ? scalar_scale(scalar_conj(all[i * job->from.line_step + line * from_step]),
                                   scale)
                    : scalar_make(0, 0);
    if (job->hermitian && first <= line && line < last)
        to[line * to_step] = scalar_make(scalar_re(to[line * to_step]), 0);
}

static void TYPED(copy_lines)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const matrices_job *job = user;
    const int64_t length = job->to.length;
    const int64_t stretch = job->from.step == 1 ? length : 2 * MATRICES_BAND;
    for (int64_t band = begin; band < end; band += MATRICES_BAND)
        for (int64_t first = 0; first < length; first += stretch)
            for (int64_t line = band; line < rush_min64(band + MATRICES_BAND, end); line++)
                TYPED(copy_stretch)(job, line, first, rush_min64(first + stretch, length));
}

static void TYPED(copy_matrices)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    matrices_job job = *(const matrices_job *)user;
    for (int64_t index = begin; index < end; index++) {
        job.from = lines_of(job.a, index, job.by_columns);
        job.to = lines_of(job.copy, index, job.by_columns);
        job.scale = job.scales ? ((const REAL *)job.scales)[index] : 1;
        if (job.outcomes[index] == RUSH_OK) {
            rush_parallel_for(job.ctx, job.to.lines,
                              rush_round_up(matrices_grain(job.to.length), MATRICES_BAND),
                              TYPED(copy_lines), &job);
            continue;
        }
        for (int64_t line = 0; line < job.to.lines; line++)
            for (int64_t i = 0; i < job.to.length; i++)
                ((SCALAR *)job.to.data)[line * job.to.line_step + i * job.to.step] =
                    scalar_make(i == line ? 1 : 0, 0);
    }
}

#if !IS_COMPLEX
static void TYPED(unscale_items)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const unscale_job *job = user;
    for (int64_t index = begin; index < end; index++) {
        const REAL scale = ((const REAL *)job->scales->data)[index];
        const REAL factor = 1 / (job->square_root ? REAL_MATH(sqrt)(scale) : scale);
        REAL *x = (REAL *)job->t->data + index * job->numbers_each;
        for (int64_t i = 0; factor != 1 && i < job->numbers_each; i++)
            x[i] *= factor;
    }
}
#endif

/* Applies the sign rule to some rows, and notes the conjugate of each one's phase. */
static void TYPED(fix_row_signs)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const phases_job *job = user;
    const int64_t length = job->matrix.length, step = job->matrix.step;
    for (int64_t row = begin; row < end; row++) {
        SCALAR *x = (SCALAR *)job->matrix.data + row * job->matrix.line_step;
        REAL largest = 0;
        for (int64_t i = 0; i < length; i++) {
            const REAL square = scalar_abs2(x[i * step]);
            largest = square > largest ? square : largest;
        }
        const REAL enough = largest * (REAL)(RUSH_LEAD_SHARE * RUSH_LEAD_SHARE);
        int64_t lead = 0;
        while (lead < length - 1 && scalar_abs2(x[lead * step]) < enough)
            lead++;
        const SCALAR value = x[lead * step];
        const REAL magnitude = scalar_abs(value);
        SCALAR phase = scalar_make(1, 0);
        if (magnitude > 0 && (scalar_re(value) < 0 || scalar_im(value) != 0)) {
            phase = scalar_make(scalar_re(value) / magnitude, scalar_im(value) / magnitude);
            for (int64_t i = 0; i < length; i++)
                x[i * step] = scalar_mul(x[i * step], scalar_conj(phase));
            x[lead * step] = scalar_make(magnitude, 0);
        }
        if (job->phases)
            ((SCALAR *)job->phases)[row] = phase;
    }
}

static void TYPED(apply_phases)(void *user, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const phases_job *job = user;
    const int64_t length = job->matrix.length, step = job->matrix.step;
    const int64_t phase_step = !job->one_a_line;
    for (int64_t line = begin; line < end; line++) {
        SCALAR *x = (SCALAR *)job->matrix.data + line * job->matrix.line_step;
        const SCALAR *phases = (const SCALAR *)job->phases + (job->one_a_line ? line : 0);
        for (int64_t i = 0; i < length; i++)
            x[i * step] = scalar_mul(x[i * step], phases[i * phase_step]);
    }
}

static void TYPED(fix_signs)(void *user, int64_t begin, int64_t end, int worker) {
    const signs_job *all = user;
    const int64_t rows = rush_rows(all->vectors);
    phases_job job = {.phases = all->phases ? (SCALAR *)all->phases + worker * rows : NULL};
    for (int64_t index = begin; index < end; index++) {
        job.matrix = lines_of(all->vectors, index, false);
        rush_parallel_for(all->ctx, rows, matrices_grain(job.matrix.length * 4),
                          TYPED(fix_row_signs), &job);
        if (!all->partners)
            continue;
        job.one_a_line = columns_are_denser(all->partners);
        job.matrix = lines_of(all->partners, index, job.one_a_line);
        int64_t *columns = job.one_a_line ? &job.matrix.lines : &job.matrix.length;
        *columns = rush_min64(*columns, rows);
        rush_parallel_for(all->ctx, job.matrix.lines, matrices_grain(job.matrix.length),
                          TYPED(apply_phases), &job);
    }
}
