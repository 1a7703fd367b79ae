#include "cpu/factor/wy.h"

#include "cpu/factor/panel.h"
#include "cpu/householder.h"
#include "cpu/simd/vector.h"

/* The columns at which recursion ends. */
#define WY_PANEL_WIDTH 8
/* The block width for reflectors that were made elsewhere. */
#define WY_GIVEN_WIDTH 64

#define RUSH_TEMPLATE "cpu/factor/wy.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

#define RUSH_TEMPLATE "cpu/factor/qr_unblocked.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

void rush_qr_unblocked(const rush_crew *crew, const rush_submatrix *a, double unit,
                       const rush_submatrix *q, const rush_submatrix *r) {
    static void (*const typed[])(const rush_panel_kernels *, const rush_submatrix *, double,
                                 const rush_submatrix *, const rush_submatrix *) =
        RUSH_LINALG_VARIANTS(qr_unblocked);
    typed[rush_linalg_index(a->dtype)](rush_panel_kernels_for(crew, a->dtype), a, unit, q, r);
}

double rush_cpu_make_reflector(rush_dtype dtype, int64_t length, void *x, int64_t stride,
                               void *tau) {
    static double (*const makers[])(int64_t, void *, int64_t, void *) =
        RUSH_LINALG_VARIANTS(make_one_reflector);
    return makers[rush_linalg_index(dtype)](length, x, stride, tau);
}

int64_t rush_wy_block_width(int64_t rows, int64_t columns, bool wants_q) {
    const int64_t k = rush_min64(rows, columns);
    /* With a single block, Q [C; 0] is one tall product. That saves m n² of the 6 m n² operations
     * that factoring and multiplying take, and costs several n³. */
    if (rows / 8 >= columns && (wants_q || columns <= 64))
        return k;
    return rush_min64(k, k < 256 ? 32 : k < 2048 ? 64 : 128);
}

int64_t rush_wy_scratch_bytes(rush_dtype dtype, int64_t rows, int64_t columns,
                              int64_t block_width) {
    return rush_max64(rush_min64(columns, WY_PANEL_WIDTH) * rush_padded_line_bytes(dtype, rows),
                      2 * rush_carved_bytes(dtype, block_width, columns));
}

/* c = (I - V T Vᴴ) c, where only the first `live_rows` of c are read; the rest count as zero. */
static void reflect_block(rush_crew *crew, rush_submatrix v, rush_submatrix t, rush_submatrix c,
                          int64_t live_rows, char *scratch) {
    const rush_submatrix products = rush_carve(&scratch, c.dtype, v.columns, c.columns);
    const rush_submatrix weights = rush_carve(&scratch, c.dtype, v.columns, c.columns);
    const rush_submatrix live_v = rush_rows_of(v, 0, live_rows);
    const rush_submatrix live_c = rush_rows_of(c, 0, live_rows);
    rush_crew_multiply(crew, 1, rush_adjoint_of(live_v), live_c, 0, products);
    rush_crew_multiply(crew, 1, t, products, 0, weights);
    rush_crew_multiply(crew, -1, live_v, weights, 1, live_c);
    rush_crew_multiply(crew, -1, rush_part_from(v, live_rows, 0), weights, 0,
                       rush_part_from(c, live_rows, 0));
}

/* Once the first t.columns columns of `a` are factored, reflects the rest, and moves the finished
 * rows to `r`. */
static void update_after_block(rush_crew *crew, rush_submatrix a, rush_submatrix t,
                               rush_submatrix r, char *scratch) {
    const int64_t done = t.columns, rest = a.columns - done;
    if (rest == 0)
        return;
    const rush_submatrix finished = rush_part(a, 0, done, done, rest);
    reflect_block(crew, rush_columns_of(a, 0, done), rush_adjoint_of(t),
                  rush_columns_of(a, done, rest), a.rows, scratch);
    rush_submatrix_copy(rush_part(r, 0, done, done, rest), finished, 1);
    rush_submatrix_zero(finished);
}

/* Recursive QR (Elmroth and Gustavson, 2000), which turns nearly all the work into products. Writes
 * the upper triangles of `t` and `r`. */
static void factor_block(rush_crew *crew, rush_submatrix a, rush_submatrix t, rush_submatrix r,
                         bool wants_t, char *scratch) {
    static void (*const factorers[])(const rush_crew *, const rush_submatrix *,
                                     const rush_submatrix *, const rush_submatrix *) =
        RUSH_LINALG_VARIANTS(factor_narrow_panel);
    if (a.columns <= WY_PANEL_WIDTH) {
        const rush_submatrix packed = rush_pack_columns(a, scratch);
        factorers[rush_linalg_index(a.dtype)](crew, &packed, &t, &r);
        rush_submatrix_copy(a, packed, 1);
        return;
    }
    const int64_t left = rush_round_up(a.columns / 2, WY_PANEL_WIDTH), right = a.columns - left;
    const rush_submatrix t_left = rush_part(t, 0, 0, left, left);
    const rush_submatrix t_right = rush_part_from(t, left, left);
    const rush_submatrix v_right = rush_part_from(a, left, left);
    factor_block(crew, rush_columns_of(a, 0, left), t_left, r, true, scratch);
    update_after_block(crew, a, t_left, r, scratch);
    factor_block(crew, v_right, t_right, rush_part_from(r, left, left), wants_t, scratch);
    if (!wants_t)
        return;

    const rush_submatrix overlap = rush_carve(&scratch, a.dtype, left, right);
    const rush_submatrix weighted = rush_carve(&scratch, a.dtype, left, right);
    rush_crew_multiply(crew, 1, rush_adjoint_of(rush_part(a, left, 0, v_right.rows, left)), v_right,
                       0, overlap);
    rush_crew_multiply(crew, 1, t_left, overlap, 0, weighted);
    rush_crew_multiply(crew, -1, weighted, t_right, 0, rush_part(t, 0, left, left, right));
}

void rush_wy_factor(rush_crew *crew, const rush_wy *wy, rush_submatrix r, bool wants_q,
                    char *scratch) {
    rush_submatrix_zero(wy->t);
    rush_submatrix_zero(r);
    for (int64_t first = 0; first < r.rows; first += wy->t.rows) {
        const int64_t width = rush_min64(wy->t.rows, r.rows - first);
        const rush_submatrix a = rush_part_from(wy->v, first, first);
        const rush_submatrix t = rush_part(wy->t, 0, first, width, width);
        const rush_submatrix corner = rush_part_from(r, first, first);
        factor_block(crew, rush_columns_of(a, 0, width), t, corner, wants_q || a.columns > width,
                     scratch);
        update_after_block(crew, a, t, corner, scratch);
    }
    for (int64_t i = 0; i < r.rows; i++) {
        const rush_submatrix row = rush_part(r, i, i, 1, r.columns - i);
        wy->negated[i] = rush_submatrix_get(r, i, i).re < 0;
        if (wy->negated[i])
            rush_submatrix_copy(row, row, -1);
    }
}

void rush_wy_multiply(rush_crew *crew, const rush_wy *wy, rush_submatrix c, int64_t complement,
                      rush_submatrix out, char *scratch) {
    const int64_t k = wy->t.columns, block_width = wy->t.rows, below = out.rows - k;
    const bool complete = out.columns > c.columns;
    int64_t live_rows = complete ? out.rows : k;
    rush_submatrix_zero(rush_rows_of(out, 0, c.data || k <= block_width ? live_rows : out.rows));
    if (complete)
        rush_submatrix_identity(rush_part(out, k, complement, below, below));
    for (int64_t i = 0; i < k; i++) {
        const double sign = wy->negated[i] ? -1 : 1;
        if (c.data)
            rush_submatrix_copy(rush_part(out, i, 0, 1, c.columns), rush_rows_of(c, i, 1), sign);
        else
            rush_submatrix_set(out, i, i, (rush_c128){sign, 0});
    }

    for (int64_t first = (k - 1) / block_width * block_width; first >= 0; first -= block_width) {
        const int64_t width = rush_min64(block_width, k - first);
        /* A block leaves the columns of the identity that come before it alone. */
        const rush_submatrix target = rush_part_from(out, first, c.data ? 0 : first);
        reflect_block(crew, rush_part(wy->v, first, first, target.rows, width),
                      rush_part(wy->t, 0, first, width, width), target, live_rows - first, scratch);
        live_rows = out.rows;
    }
}

int64_t rush_wy_apply_scratch_bytes(rush_dtype dtype, int64_t rows, int64_t c_columns) {
    const int64_t width = rush_min64(rows, WY_GIVEN_WIDTH);
    return rush_carved_bytes(dtype, rows, width) + rush_carved_bytes(dtype, width, width) +
           2 * rush_carved_bytes(dtype, width, c_columns);
}

void rush_wy_apply(rush_crew *crew, rush_submatrix v, const void *tau, rush_submatrix c,
                   char *scratch) {
    static void (*const formers[])(const rush_submatrix *, const void *) =
        RUSH_LINALG_VARIANTS(overlaps_to_t);
    const int64_t block_width = v.columns < 256 ? WY_GIVEN_WIDTH / 4 : WY_GIVEN_WIDTH;
    for (int64_t end = v.columns, first; end > 0; end = first) {
        first = (end - 1) / block_width * block_width;
        const int64_t width = end - first, rows = v.rows - first;
        char *rest = scratch;
        const rush_submatrix block = rush_carve(&rest, v.dtype, rows, width);
        const rush_submatrix t = rush_carve(&rest, v.dtype, width, width);
        rush_submatrix_copy(block, rush_part(v, first, first, rows, width), 1);
        for (int64_t i = 0; i < width; i++)
            rush_submatrix_identity(rush_part(block, i, i, 1, width - i));
        rush_crew_multiply(crew, 1, rush_adjoint_of(block), block, 0, t);
        formers[rush_linalg_index(v.dtype)](&t,
                                            (const char *)tau + first * rush_element_size(v.dtype));
        reflect_block(crew, block, t, rush_part_from(c, first, 0), rows, rest);
    }
}
