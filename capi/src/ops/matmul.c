/* rush_matmul and rush_gemm: from tensors to a batch of products. */
#include <rushlight/matmul.h>

#include "cpu/gemm.h"
#include "cpu/gemm/small.h"
#include "cuda/gemm.h"
#include "ops/check.h"
#include "ops/copy.h"

/* From this many rows on, a copy that makes the rows of an integer b contiguous pays for itself. */
#define INTEGER_COPY_ROWS 8

static int32_t operand_batch_rank(const rush_tensor *t) {
    return t->rank > 2 ? t->rank - 2 : 0;
}

/* Checks the operands, and gives the shape of their product. */
static rush_status check_operands(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                  rush_shape *shape) {
    RUSH_TRY(rush_check_input(ctx, a, "a", RUSH_TYPES_NUMBER));
    RUSH_TRY(rush_check_input(ctx, b, "b", RUSH_TYPES_NUMBER));
    RUSH_TRY(rush_check_same_dtype(ctx, a, "a", b, "b"));
    if (a->rank == 0 || b->rank == 0)
        return rush_fail(ctx, RUSH_ERR_SHAPE, "%s has rank 0, but must be a vector or a matrix",
                         a->rank == 0 ? "a" : "b");
    const int64_t a_inner = a->shape[a->rank - 1], b_inner = b->shape[operand_batch_rank(b)];
    if (a_inner != b_inner)
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "a is %s and b is %s, whose inner sizes %lld and %lld differ",
                         rush_shape_text(a).text, rush_shape_text(b).text, (long long)a_inner,
                         (long long)b_inner);
    shape->rank = 0;
    if ((a->rank > 2 || b->rank > 2) &&
        !(rush_broadcast_shape(shape, operand_batch_rank(a), a->shape) &&
          rush_broadcast_shape(shape, operand_batch_rank(b), b->shape)))
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "a is %s and b is %s, whose batch dimensions do not broadcast",
                         rush_shape_text(a).text, rush_shape_text(b).text);
    if (a->rank > 1)
        shape->sizes[shape->rank++] = a->shape[a->rank - 2];
    if (b->rank > 1)
        shape->sizes[shape->rank++] = b->shape[b->rank - 1];
    return RUSH_OK;
}

/* Along the batch dimension that has `inner` others inside it. */
static int64_t operand_batch_stride(const rush_tensor *t, int32_t inner) {
    const int32_t axis = operand_batch_rank(t) - 1 - inner;
    return axis < 0 || t->shape[axis] == 1 ? 0 : t->strides[axis];
}

/* Where successive items share b and continue the rows of a and c, they are one taller product. */
static bool fold_into_rows(rush_product *p, rush_batch_axis axis) {
    if (axis.b_stride != 0)
        return false;
    if (p->m == 1) {
        p->a.row_stride = axis.a_stride;
        p->c.row_stride = axis.c_stride;
    }
    if (axis.a_stride != p->m * p->a.row_stride || axis.c_stride != p->m * p->c.row_stride)
        return false;
    p->m *= axis.size;
    return true;
}

/* The same for column vectors that share a. */
static bool fold_into_columns(rush_product *p, rush_batch_axis axis) {
    if (axis.a_stride != 0 || p->n != 1)
        return false;
    p->n = axis.size;
    p->b.column_stride = axis.b_stride;
    p->c.column_stride = axis.c_stride;
    return true;
}

static void describe_batch_axes(rush_product_batch *batch, const rush_tensor *c, int32_t batch_rank,
                                const rush_tensor *a, const rush_tensor *b) {
    for (int32_t inner = 0; inner < batch_rank; inner++) {
        const int32_t c_axis = batch_rank - 1 - inner;
        const rush_batch_axis axis = {c->shape[c_axis], operand_batch_stride(a, inner),
                                      operand_batch_stride(b, inner), c->strides[c_axis]};
        if (axis.size == 1 || fold_into_rows(&batch->first, axis) ||
            fold_into_columns(&batch->first, axis))
            continue;
        batch->count *= axis.size;
        rush_batch_axis *last = &batch->axes[batch->rank > 0 ? batch->rank - 1 : 0];
        if (batch->rank > 0 && axis.a_stride == last->size * last->a_stride &&
            axis.b_stride == last->size * last->b_stride &&
            axis.c_stride == last->size * last->c_stride)
            last->size *= axis.size;
        else
            batch->axes[batch->rank++] = axis;
    }
}

/* Fills in all but the factors and the conjugate flags. `c` is not empty. */
static void describe_batch(rush_product_batch *batch, rush_tensor *c, const rush_tensor *a,
                           const rush_tensor *b) {
    const bool has_rows = a->rank > 1, has_columns = b->rank > 1;
    const int32_t batch_rank = c->rank - has_rows - has_columns;
    rush_product *p = &batch->first;
    p->dtype = c->dtype;
    p->m = has_rows ? a->shape[a->rank - 2] : 1;
    p->n = has_columns ? b->shape[b->rank - 1] : 1;
    p->k = a->shape[a->rank - 1];
    p->a = (rush_operand){a->data, has_rows ? a->strides[a->rank - 2] : p->k,
                          a->strides[a->rank - 1], false};
    p->b = (rush_operand){b->data, b->strides[operand_batch_rank(b)],
                          has_columns ? b->strides[b->rank - 1] : 1, false};
    p->c = (rush_destination){c->data, has_rows ? c->strides[batch_rank] : p->n,
                              has_columns ? c->strides[c->rank - 1] : 1};
    batch->count = 1;
    batch->rank = 0;
    if (batch_rank > 0)
        describe_batch_axes(batch, c, batch_rank, a, b);
}

static rush_status multiply_integers(rush_context *ctx, rush_product_batch *batch) {
    const rush_product *p = &batch->first;
    if (p->b.column_stride != 1 && p->n > 1 && p->m >= INTEGER_COPY_ROWS) {
        rush_tensor *old, *fresh;
        RUSH_TRY(rush_product_relocate(ctx, batch, RUSH_PRODUCT_B, p->dtype, false, &old, &fresh));
        RUSH_TRY(rush_copy_into(ctx, fresh, old));
    }
    return RUSH_ON_DEVICE(ctx, rush_cpu_gemm_integer(ctx, batch), rush_cuda_gemm(ctx, batch));
}

static rush_status multiply_batch(rush_context *ctx, rush_product_batch *batch) {
    const rush_dtype dtype = batch->first.dtype;
    if (rush_dtype_in(dtype, RUSH_TYPES_INTEGER))
        return multiply_integers(ctx, batch);
    return RUSH_ON_DEVICE(ctx,
                          rush_dtype_in(dtype, RUSH_TYPES_HALF) ? rush_cpu_gemm_half(ctx, batch)
                                                                : rush_cpu_gemm_batch(ctx, batch),
                          rush_cuda_gemm(ctx, batch));
}

static const rush_element product_zero;

/* `old` is what `c` held, if that was read. */
static rush_status record_product(rush_context *ctx, const rush_tensor *c, const rush_tensor *a,
                                  const rush_tensor *b, const rush_tensor *old, double alpha,
                                  double beta) {
    const double factors[] = {alpha, beta};
    return RUSH_RECORD(ctx, product, RUSH_INPUTS(a, b, old), RUSH_OUTPUTS(c), RUSH_SAVED(a, b),
                       RUSH_ARGUMENTS(factors));
}

static rush_status matmul(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                          rush_tensor **out) {
    rush_shape shape;
    RUSH_TRY(check_operands(ctx, a, b, &shape));
    RUSH_TRY(rush_tensor_new(ctx, a->dtype, shape.rank, shape.sizes, out));
    RUSH_TRY(record_product(ctx, *out, a, b, NULL, 1, 0));
    if (a->count == 0 || b->count == 0)
        return rush_fill_with(ctx, *out, &product_zero);
    rush_product_batch batch;
    describe_batch(&batch, *out, a, b);
    batch.first.alpha = (rush_c128){1, 0};
    batch.first.beta = (rush_c128){0, 0};
    batch.integer_alpha = 1;
    batch.integer_beta = 0;
    return multiply_batch(ctx, &batch);
}

rush_status rush_matmul(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                        rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, matmul(ctx, a, b, out));
}

/* The real part of alpha or beta, rounded as the sums of a floating-point type are. */
static inline double factor_part(const rush_scalar *given, rush_dtype dtype) {
    const double real =
        RUSH_UNLIKELY(given->integer) ? (double)given->integer + given->real : given->real;
    return dtype == RUSH_F64 || dtype == RUSH_C128 ? real : (float)real;
}

/* Gives alpha or beta as the back ends take it. For an integer type, `*value` is only near. */
static rush_status read_factor(rush_context *ctx, const rush_scalar *given, const char *name,
                               rush_dtype dtype, rush_c128 *value, uint64_t *integer) {
    const bool is_integer = rush_dtype_in(dtype, RUSH_TYPES_INTEGER);
    *integer = 0;
    if (!given)
        return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s is NULL", name);
    if (is_integer || given->imag != 0) {
        rush_element element;
        RUSH_TRY(rush_check_scalar(ctx, given, name, dtype, &element));
        if (is_integer) {
            const int64_t whole = rush_element_to_scalar(dtype, &element).integer;
            *integer = (uint64_t)whole;
            *value = (rush_c128){(double)whole, 0};
            return RUSH_OK;
        }
    }
    *value = (rush_c128){factor_part(given, dtype),
                         dtype == RUSH_C64 ? (float)given->imag : given->imag};
    return RUSH_OK;
}

/* The last `matrix_rank` sizes of `c` are the product's, and its others are no smaller. */
static bool holds_product(const rush_tensor *c, const rush_shape *shape, int32_t matrix_rank) {
    if (c->rank < shape->rank)
        return false;
    for (int32_t from_last = 1; from_last <= shape->rank; from_last++) {
        const int64_t size = shape->sizes[shape->rank - from_last];
        if (size != c->shape[c->rank - from_last] && (size != 1 || from_last <= matrix_rank))
            return false;
    }
    return true;
}

/* c = beta c, as the product of one zero term, which every back end can do. */
static rush_status scale_by_beta(rush_context *ctx, rush_tensor *c, rush_product_batch *batch) {
    rush_product *p = &batch->first;
    if (p->beta.im == 0 && (p->beta.re == 0 || p->beta.re == 1))
        return p->beta.re == 0 ? rush_fill_with(ctx, c, &product_zero) : RUSH_OK;
    rush_tensor *zero;
    RUSH_TRY(rush_tensor_new(ctx, c->dtype, 0, NULL, &zero));
    RUSH_TRY(rush_fill_with(ctx, zero, &product_zero));
    p->k = 1;
    p->alpha = (rush_c128){1, 0};
    p->a = p->b = (rush_operand){zero->data, 0, 0, false};
    for (int i = 0; i < batch->rank; i++)
        batch->axes[i].a_stride = batch->axes[i].b_stride = 0;
    return multiply_batch(ctx, batch);
}

static rush_status checked_gemm(rush_context *ctx, rush_tensor *c, const rush_tensor *a,
                                const rush_tensor *b, const rush_scalar *alpha,
                                const rush_scalar *beta, bool conjugate_a, bool conjugate_b) {
    rush_shape shape;
    RUSH_TRY(rush_check_destination(ctx, c, "c", RUSH_TYPES_NUMBER));
    RUSH_TRY(check_operands(ctx, a, b, &shape));
    RUSH_TRY(rush_check_same_dtype(ctx, c, "c", a, "a"));
    if (!holds_product(c, &shape, (a->rank > 1) + (b->rank > 1)))
        return rush_fail(ctx, RUSH_ERR_SHAPE, "c is %s, but the product of a and b is %s",
                         rush_shape_text(c).text, rush_sizes_text(shape.rank, shape.sizes).text);
    rush_product_batch batch;
    rush_product *p = &batch.first;
    RUSH_TRY(read_factor(ctx, alpha, "alpha", c->dtype, &p->alpha, &batch.integer_alpha));
    RUSH_TRY(read_factor(ctx, beta, "beta", c->dtype, &p->beta, &batch.integer_beta));
    RUSH_TRY(record_product(ctx, c, a, b, p->beta.re != 0 ? c : NULL, p->alpha.re, p->beta.re));
    if (c->count == 0)
        return RUSH_OK;

    RUSH_TRY(rush_make_separate(ctx, &a, c));
    RUSH_TRY(rush_make_separate(ctx, &b, c));
    describe_batch(&batch, c, a, b);
    if (p->k == 0 || (p->alpha.re == 0 && p->alpha.im == 0))
        return scale_by_beta(ctx, c, &batch);
    p->a.conjugate = conjugate_a && rush_dtype_is_complex(c->dtype);
    p->b.conjugate = conjugate_b && rush_dtype_is_complex(c->dtype);
    return multiply_batch(ctx, &batch);
}

static inline __attribute__((always_inline)) bool is_host_matrix(const rush_tensor *t,
                                                                 rush_dtype dtype) {
    return t && t->rank == 2 && t->dtype == dtype && !rush_tensor_home(t)->device;
}

/* Whether the two lie in different allocations of ours. */
static inline __attribute__((always_inline)) bool are_apart(const rush_tensor *x,
                                                            const rush_tensor *y) {
    const rush_tensor *x_owner = x->base ? x->base : x, *y_owner = y->base ? y->base : y;
    return x_owner != y_owner && x_owner->block.memory && y_owner->block.memory;
}

/* Whether the call is valid, on the host, and of three separate matrices with real factors. */
static inline __attribute__((always_inline)) bool
is_plain_gemm(const rush_context *ctx, rush_dtype dtype, const rush_tensor *c, const rush_tensor *a,
              const rush_tensor *b, const rush_scalar *alpha, const rush_scalar *beta) {
    return ctx && !ctx->device && !ctx->recorder && alpha && beta && is_host_matrix(c, dtype) &&
           is_host_matrix(a, dtype) && is_host_matrix(b, dtype) && !c->read_only &&
           are_apart(a, c) && are_apart(b, c) && alpha->imag == 0 && beta->imag == 0 &&
           b->shape[0] == a->shape[1] && c->shape[0] == a->shape[0] && c->shape[1] == b->shape[1];
}

/* The product of such a call, without its conjugates. */
static inline __attribute__((always_inline)) rush_product
plain_product(rush_dtype dtype, const rush_tensor *c, const rush_tensor *a, const rush_tensor *b,
              const rush_scalar *alpha, const rush_scalar *beta) {
    return (rush_product){.dtype = dtype,
                          .m = a->shape[0],
                          .n = b->shape[1],
                          .k = a->shape[1],
                          .alpha = {factor_part(alpha, dtype), 0},
                          .beta = {factor_part(beta, dtype), 0},
                          .a = {a->data, a->strides[0], a->strides[1], false},
                          .b = {b->data, b->strides[0], b->strides[1], false},
                          .c = {c->data, c->strides[0], c->strides[1]}};
}

/* Does a product of small real matrices by rows, for which the general path would take longer than
 * the arithmetic. It allocates nothing and cannot fail. False for any other call, valid or not. */
static inline __attribute__((always_inline)) bool
gemm_at_once(const rush_context *ctx, rush_dtype dtype, rush_tensor *c, const rush_tensor *a,
             const rush_tensor *b, const rush_scalar *alpha, const rush_scalar *beta) {
    if (RUSH_UNLIKELY(!is_plain_gemm(ctx, dtype, c, a, b, alpha, beta) || b->strides[1] != 1 ||
                      c->strides[1] != 1 ||
                      !rush_gemm_has_small_sizes(a->shape[0], b->shape[1], a->shape[1]) ||
                      factor_part(alpha, dtype) == 0))
        return false;
    const rush_product p = plain_product(dtype, c, a, b, alpha, beta);
    const rush_gemm_block block = rush_gemm_whole_block(&p, dtype == RUSH_F32 ? 4 : 8);
    /* All that rush_check_destination would still do. */
    rush_tensor_count_write(c);
    rush_gemm_kernels_for(ctx, dtype)->tiles(&block, a->data, b->data, c->data);
    return true;
}

/* Other small products need no frame either. It is out of line, to keep rush_gemm itself short. */
static __attribute__((noinline)) rush_status any_gemm(rush_context *ctx, rush_tensor *c,
                                                      const rush_tensor *a, const rush_tensor *b,
                                                      const rush_scalar *alpha,
                                                      const rush_scalar *beta, int32_t conjugate_a,
                                                      int32_t conjugate_b) {
    if (c && rush_dtype_in(c->dtype, RUSH_TYPES_LINALG) &&
        is_plain_gemm(ctx, c->dtype, c, a, b, alpha, beta)) {
        rush_product p = plain_product(c->dtype, c, a, b, alpha, beta);
        p.a.conjugate = conjugate_a != 0;
        p.b.conjugate = conjugate_b != 0;
        if (p.alpha.re != 0 && rush_gemm_is_small(&p)) {
            rush_tensor_count_write(c);
            rush_gemm_small(ctx, &p, NULL, 1);
            return RUSH_OK;
        }
    }
    rush_mark mark;
    RUSH_TRY(rush_call_begin(ctx, "rush_gemm", &mark));
    return rush_call_end(
        ctx, mark, checked_gemm(ctx, c, a, b, alpha, beta, conjugate_a != 0, conjugate_b != 0), 0,
        NULL);
}

rush_status rush_gemm(rush_context *ctx, rush_tensor *c, const rush_tensor *a, const rush_tensor *b,
                      const rush_scalar *alpha, const rush_scalar *beta, int32_t conjugate_a,
                      int32_t conjugate_b) {
    if (RUSH_LIKELY(c &&
                    (c->dtype == RUSH_F32 ? gemm_at_once(ctx, RUSH_F32, c, a, b, alpha, beta)
                                          : gemm_at_once(ctx, RUSH_F64, c, a, b, alpha, beta))))
        return RUSH_OK;
    return any_gemm(ctx, c, a, b, alpha, beta, conjugate_a, conjugate_b);
}
