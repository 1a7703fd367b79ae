#include "cpu/gemm/small.h"

#include "cpu/gemm/move.h"

/* An operand that must be packed goes on the stack, if it fits in this. */
#define SMALL_PACKED_BYTES 16384
#define SMALL_PACKED_A_BYTES 8192

static int64_t small_packed_row_bytes(const rush_product *p) {
    return (p->n * rush_element_size(p->dtype) + 63) & ~(int64_t)63;
}

/* The tiles write rows, so a column-major c calls for the transposed product. */
static bool writes_columns(const rush_product *p) {
    return p->c.column_stride != 1 && p->c.row_stride == 1;
}

static bool suits_small_tiles(const rush_product *p) {
    if (!rush_gemm_has_small_sizes(p->m, p->n, p->k) || p->c.column_stride != 1)
        return false;
    if (!rush_dtype_is_complex(p->dtype))
        return p->b.column_stride == 1 || p->k * small_packed_row_bytes(p) <= SMALL_PACKED_BYTES;
    const bool a_fits = p->a.column_stride == 1 ||
                        p->m * p->k * rush_element_size(p->dtype) <= SMALL_PACKED_A_BYTES;
    return a_fits && p->alpha.im == 0 && p->beta.im == 0 &&
           2 * p->k * small_packed_row_bytes(p) <= SMALL_PACKED_BYTES;
}

bool rush_gemm_is_small(const rush_product *p) {
    if (!writes_columns(p))
        return suits_small_tiles(p);
    rush_product turned = *p;
    rush_product_transpose(&turned);
    return suits_small_tiles(&turned);
}

static void multiply_small_rows(const rush_gemm_kernels *kernels, const rush_product *p,
                                rush_batch_axis axis, int64_t count) {
    const bool is_complex = rush_dtype_is_complex(p->dtype);
    const bool packs = is_complex || p->b.column_stride != 1;
    const int64_t size = rush_element_size(p->dtype);
    rush_gemm_block block = rush_gemm_whole_block(p, size);
    if (packs)
        block.b_stride = small_packed_row_bytes(p);
    if (is_complex) {
        block.n *= 2;
        block.k *= 2;
        block.a_column_stride = size / 2;
    }
    const bool packs_a = is_complex && p->a.column_stride != 1;
    if (packs_a)
        block.a_row_stride = p->k * size;
    _Alignas(64) char packed[SMALL_PACKED_BYTES], packed_a[SMALL_PACKED_A_BYTES];
    for (int64_t i = 0; i < count; i++) {
        rush_operand b = p->b;
        b.data = (const char *)b.data + i * axis.b_stride * size;
        if (packs && (i == 0 || axis.b_stride != 0)) {
            rush_gemm_pack(kernels, p->dtype, packed, block.b_stride << is_complex, b, p->k, p->n);
            if (is_complex)
                rush_gemm_expand_rows(kernels, p, packed, block.b_stride, p->k);
        }
        rush_operand a = p->a;
        a.data = (const char *)a.data + i * axis.a_stride * size;
        if (packs_a)
            rush_gemm_gather(packed_a, block.a_row_stride, a, p->m, p->k, size);
        kernels->tiles(&block, packs_a ? packed_a : a.data, packs ? packed : b.data,
                       (char *)p->c.data + i * axis.c_stride * size);
    }
}

void rush_gemm_small(const rush_context *ctx, const rush_product *p, const rush_batch_axis *axis,
                     int64_t count) {
    rush_batch_axis steps = axis ? *axis : (rush_batch_axis){1, 0, 0, 0};
    rush_product turned;
    if (writes_columns(p)) {
        turned = *p;
        rush_product_transpose(&turned);
        p = &turned;
        steps = (rush_batch_axis){steps.size, steps.b_stride, steps.a_stride, steps.c_stride};
    }
    multiply_small_rows(rush_gemm_kernels_for(ctx, p->dtype), p, steps, count);
}
