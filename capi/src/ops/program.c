#include "ops/program.h"

#include "cpu/program.h"
#include "cuda/program.h"
#include "ops/check.h"
#include "ops/copy.h"

/* From this many elements, a transposed input no longer stays in the cache while rows cross it. */
#define CROSSWISE_LEAST (1 << 16)

/* The rows of kernel/operations.def, as data. */
#define ROW_UNARY .operand_count = 1
#define ROW_BINARY .operand_count = 2
#define ROW_TERNARY .operand_count = 3
#define ROW_CHOICE .operand_count = 3, .conditions = 1
#define ROW_TEXT_NO NULL
#define ROW_TEXT_VECTOR(formula) #formula
#define ROW_TEXT_UNROLLED(formula) #formula
#define ROW_TEXT_EACH(formula) #formula
#define ROW_TEXT_CHECKED(formula) #formula
/* 1 if the types are taken, and 3 if they can also meet a fault. */
#define ROW_USE_NO 0U
#define ROW_USE_VECTOR(formula) 1U
#define ROW_USE_UNROLLED(formula) 1U
#define ROW_USE_EACH(formula) 1U
#define ROW_USE_CHECKED(formula) 3U

#define RUSH_OPERATION(row, operands, gives, boolean, integer, real, complex)                      \
    const rush_operation rush_operation_##row = {                                                  \
        .name = #row,                                                                              \
        ROW_##operands,                                                                            \
        .result = RUSH_RESULT_##gives,                                                             \
        .types =                                                                                   \
            (ROW_USE_##boolean & 1U) * RUSH_TYPE(RUSH_BOOL) |                                      \
            (ROW_USE_##integer & 1U) * RUSH_TYPES_INTEGER |                                        \
            (ROW_USE_##real & 1U) * (RUSH_RESULT_##gives == RUSH_RESULT_PAIR ? RUSH_TYPES_F32_F64  \
                                                                             : RUSH_TYPES_FLOAT) | \
            (ROW_USE_##complex & 1U) * RUSH_TYPES_COMPLEX,                                         \
        .faulting_types = (ROW_USE_##integer >> 1) * RUSH_TYPES_INTEGER,                           \
        .formulas = {ROW_TEXT_##boolean, ROW_TEXT_##integer, ROW_TEXT_##real, ROW_TEXT_##complex}, \
        .cpu = &rush_loops_##row};
#include "kernel/operations.def"

rush_status rush_check_broadcast(rush_context *ctx, int count, const rush_tensor *const *tensors,
                                 const char *const *names, rush_shape *shape) {
    shape->rank = 0;
    for (int i = 0; i < count; i++) {
        if (RUSH_LIKELY(rush_broadcast_shape(shape, tensors[i]->rank, tensors[i]->shape)))
            continue;
        int other = 0;
        for (; other < i - 1; other++) {
            shape->rank = 0;
            rush_broadcast_shape(shape, tensors[other]->rank, tensors[other]->shape);
            if (!rush_broadcast_shape(shape, tensors[i]->rank, tensors[i]->shape))
                break;
        }
        return rush_fail(ctx, RUSH_ERR_SHAPE,
                         "%s has shape %s and %s has shape %s, which do not broadcast",
                         names[other], rush_shape_text(tensors[other]).text, names[i],
                         rush_shape_text(tensors[i]).text);
    }
    return RUSH_OK;
}

/* Whether `t` is so large, and so far from row-major, that a tiled copy of it pays. */
static bool lies_crosswise(const rush_tensor *t) {
    if (t->count < CROSSWISE_LEAST || t->shape[t->rank - 1] < 64 ||
        rush_abs64(t->strides[t->rank - 1]) < 64)
        return false;
    bool has_dense_axis = false;
    for (int32_t axis = 0; axis < t->rank; axis++) {
        if (t->shape[axis] > 1 && t->strides[axis] == 0)
            return false;
        has_dense_axis = has_dense_axis || (t->shape[axis] >= 16 && t->strides[axis] == 1);
    }
    return has_dense_axis;
}

rush_status rush_run_program(rush_context *ctx, const rush_program *program) {
    if (program->tensors[0]->count == 0)
        return RUSH_OK;
    const rush_tensor *tensors[RUSH_MAX_OPERANDS];
    for (int i = 0; i < program->output_count + program->input_count; i++) {
        tensors[i] = program->tensors[i];
        if (i < program->output_count)
            continue;
        if (lies_crosswise(tensors[i]) && rush_is_dense(program->tensors[0]))
            RUSH_TRY(rush_make_dense(ctx, &tensors[i]));
        for (int output = 0; output < program->output_count; output++)
            if (!rush_same_elements(tensors[i], tensors[output]))
                RUSH_TRY(rush_make_separate(ctx, &tensors[i], tensors[output]));
    }
    rush_program ready = *program;
    ready.tensors = tensors;
    return RUSH_ON_DEVICE(ctx, rush_cpu_run_program(ctx, &ready),
                          rush_cuda_run_program(ctx, &ready));
}

rush_status rush_record_program(rush_context *ctx, const rush_program *program, bool is_linear) {
    for (int i = 0; i < program->value_count; i++)
        if (rush_dtype_is_complex(program->values[i].dtype))
            return RUSH_OK;
    /* Enough for one step, so that a call which has written in place cannot fail here. */
    union {
        rush_recorded_program program;
        rush_element room[16];
    } small;
    rush_recorded_program *kept = &small.program;
    const size_t constant_bytes = (size_t)program->constant_count * sizeof(rush_element);
    const size_t value_bytes = (size_t)program->value_count * sizeof(rush_value);
    const size_t bytes = sizeof *kept + constant_bytes + value_bytes;
    if (bytes > sizeof small)
        RUSH_TRY(rush_host_scratch(ctx, 1, (int64_t)bytes, &kept));
    kept->constant_count = program->constant_count;
    kept->value_count = program->value_count;
    kept->is_linear = is_linear;
    memcpy(kept->results, program->results, (size_t)program->output_count * sizeof(int16_t));
    if (constant_bytes > 0)
        memcpy(kept->constants, program->constants, constant_bytes);
    memcpy(rush_recorded_values(kept), program->values, value_bytes);
    const rush_tensor *const *inputs = program->tensors + program->output_count;
    return RUSH_RECORD(ctx, program, program->input_count, program->output_count,
                       is_linear ? 0 : program->input_count, inputs, program->tensors, inputs, kept,
                       bytes);
}
