#include <math.h>

#include <rushlight/elementwise.h>

#include "cpu/program.h"
#include "ops/check.h"
#include "ops/copy.h"
#include "ops/program.h"

/* By name, since an address would link the operation's loops into every program. */
static bool is_linear_operation(const rush_operation *operation,
                                const rush_tensor *const inputs[3]) {
    const char *name = operation->name;
    return !strcmp(name, "add") || !strcmp(name, "subtract") || !strcmp(name, "negative") ||
           !strcmp(name, "axpy") || (!strcmp(name, "multiply") && !(inputs[0] && inputs[1])) ||
           (!strcmp(name, "divide") && !inputs[1]);
}

/* Runs one operation in the working type `dtype`. Its operands are `inputs`, in which each NULL
 * stands for the next of `constants`. */
static rush_status run_operation(rush_context *ctx, const rush_operation *operation,
                                 rush_dtype dtype, const rush_tensor *const inputs[3],
                                 const rush_element *constants, rush_tensor *out) {
    const int count = operation->operand_count;
    const rush_tensor *tensors[4] = {out};
    rush_value values[4] = {{0}};
    const int16_t result = (int16_t)count;
    rush_program program = {.output_count = 1,
                            .value_count = count + 1,
                            .tensors = tensors,
                            .constants = constants,
                            .values = values,
                            .results = &result};
    rush_value *step = &values[count];
    step->operation = operation;
    step->dtype = (int16_t)rush_result_dtype(operation, dtype);
    for (int i = 0; i < count && i < 3; i++) {
        values[i].dtype = (int16_t)(i < operation->conditions ? RUSH_BOOL : dtype);
        if (inputs[i]) {
            step->operands[i] = (int16_t)program.input_count++;
            tensors[program.input_count] = inputs[i];
        }
    }
    for (int i = 0; i < count && i < 3; i++)
        if (!inputs[i])
            step->operands[i] = (int16_t)(program.input_count + program.constant_count++);
    RUSH_TRY(rush_run_program(ctx, &program));
    if (!rush_is_recording(ctx) || out->dtype == RUSH_BOOL)
        return RUSH_OK;
    return rush_record_program(ctx, &program, is_linear_operation(operation, inputs));
}

/* The type of a with b: their own, or the complex one if the other is the type of its parts. */
static rush_status common_dtype(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,
                                rush_dtype *dtype) {
    *dtype = rush_dtype_is_complex(a->dtype) ? a->dtype : b->dtype;
    if (rush_dtype_real(a->dtype) == rush_dtype_real(b->dtype))
        return RUSH_OK;
    return rush_check_same_dtype(ctx, a, "a", b, "b");
}

/* The shortcut for small dense operands on the CPU. `b` is `a` if there is only one. */
static inline bool is_one_loop(const rush_context *ctx, const rush_tensor *a,
                               const rush_tensor *b) {
    return !ctx->device && !rush_is_recording(ctx) && a->count / 2 < RUSH_PROGRAM_GRAIN &&
           a->dtype == b->dtype && rush_working_dtype(a->dtype) == a->dtype && rush_is_dense(a) &&
           (a == b || (rush_same_shape(a, b) && rush_is_dense(b)));
}

static inline rush_status run_one_loop(rush_context *ctx, const rush_operation *operation,
                                       const rush_tensor *a, const rush_tensor *b,
                                       rush_tensor **out) {
    RUSH_TRY(rush_tensor_new(ctx, rush_result_dtype(operation, a->dtype), a->rank, a->shape, out));
    const rush_status fault = rush_cpu_loop(operation, a->dtype, ctx->simd)(
        (*out)->data, a->data, b->data, NULL, a->count, false);
    return RUSH_LIKELY(fault == RUSH_OK) ? RUSH_OK : rush_cpu_report_fault(ctx, fault);
}

/* For an operation whose only tensor is `t`. */
static rush_status map_tensor(rush_context *ctx, const rush_operation *operation,
                              const rush_tensor *t, int position, const rush_element *constants,
                              rush_tensor **out) {
    const rush_tensor *inputs[3] = {NULL};
    inputs[position] = t;
    RUSH_TRY(rush_tensor_new(ctx, rush_result_dtype(operation, t->dtype), t->rank, t->shape, out));
    return run_operation(ctx, operation, rush_working_dtype(t->dtype), inputs, constants, *out);
}

/* For one whose operands are all tensors, of which the last two set the type. */
static rush_status map_tensors(rush_context *ctx, const rush_operation *operation,
                               const rush_tensor *const inputs[3], rush_tensor **out) {
    static const char *const names[] = {"condition", "a", "b"};
    const int first = operation->conditions;
    rush_dtype dtype;
    rush_shape shape;
    RUSH_TRY(common_dtype(ctx, inputs[first], inputs[first + 1], &dtype));
    RUSH_TRY(rush_check_broadcast(ctx, first + 2, inputs, names + 1 - first, &shape));
    RUSH_TRY(
        rush_tensor_new(ctx, rush_result_dtype(operation, dtype), shape.rank, shape.sizes, out));
    return run_operation(ctx, operation, rush_working_dtype(dtype), inputs, NULL, *out);
}

static rush_status apply_unary(rush_context *ctx, const rush_operation *operation,
                               const rush_tensor *t, rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, t, "t", operation->types));
    if (is_one_loop(ctx, t, t))
        return run_one_loop(ctx, operation, t, t, out);
    return map_tensor(ctx, operation, t, 0, NULL, out);
}

static rush_status apply_binary(rush_context *ctx, const rush_operation *operation,
                                const rush_tensor *a, const rush_tensor *b, rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, a, "a", operation->types));
    RUSH_TRY(rush_check_input(ctx, b, "b", operation->types));
    if (is_one_loop(ctx, a, b))
        return run_one_loop(ctx, operation, a, b, out);
    return map_tensors(ctx, operation, (const rush_tensor *[3]){a, b}, out);
}

/* What RUSH_RETURN_TENSOR does, written once for all the functions below. */
static rush_status call_operation(rush_context *ctx, const char *function,
                                  const rush_operation *operation, const rush_tensor *a,
                                  const rush_tensor *b, rush_tensor **out) {
    if (out)
        *out = NULL;
    rush_mark mark;
    RUSH_TRY(rush_call_begin(ctx, function, &mark));
    const rush_status status = !out ? rush_fail(ctx, RUSH_ERR_ARGUMENT, "out is NULL")
                               : operation->operand_count == 1
                                   ? apply_unary(ctx, operation, a, out)
                                   : apply_binary(ctx, operation, a, b, out);
    return rush_call_end(ctx, mark, status, 1, &out);
}

#define UNARY_FUNCTION(function, row)                                                              \
    rush_status function(rush_context *ctx, const rush_tensor *t, rush_tensor **out) {             \
        return call_operation(ctx, __func__, &rush_operation_##row, t, NULL, out);                 \
    }
#define BINARY_FUNCTION(function, row)                                                             \
    rush_status function(rush_context *ctx, const rush_tensor *a, const rush_tensor *b,            \
                         rush_tensor **out) {                                                      \
        return call_operation(ctx, __func__, &rush_operation_##row, a, b, out);                    \
    }

BINARY_FUNCTION(rush_add, add)
BINARY_FUNCTION(rush_subtract, subtract)
BINARY_FUNCTION(rush_multiply, multiply)
BINARY_FUNCTION(rush_divide, divide)
BINARY_FUNCTION(rush_floor_divide, floor_divide)
BINARY_FUNCTION(rush_remainder, remainder)
BINARY_FUNCTION(rush_pow, pow)
BINARY_FUNCTION(rush_minimum, minimum)
BINARY_FUNCTION(rush_maximum, maximum)
BINARY_FUNCTION(rush_atan2, atan2)
BINARY_FUNCTION(rush_complex, complex)
BINARY_FUNCTION(rush_equal, equal)
BINARY_FUNCTION(rush_not_equal, not_equal)
BINARY_FUNCTION(rush_less, less)
BINARY_FUNCTION(rush_less_equal, less_equal)
BINARY_FUNCTION(rush_greater, greater)
BINARY_FUNCTION(rush_greater_equal, greater_equal)
BINARY_FUNCTION(rush_logical_and, logical_and)
BINARY_FUNCTION(rush_logical_or, logical_or)
BINARY_FUNCTION(rush_logical_xor, logical_xor)

UNARY_FUNCTION(rush_negative, negative)
UNARY_FUNCTION(rush_abs, abs)
UNARY_FUNCTION(rush_sign, sign)
UNARY_FUNCTION(rush_floor, floor)
UNARY_FUNCTION(rush_ceil, ceil)
UNARY_FUNCTION(rush_round, round)
UNARY_FUNCTION(rush_trunc, trunc)
UNARY_FUNCTION(rush_sqrt, sqrt)
UNARY_FUNCTION(rush_exp, exp)
UNARY_FUNCTION(rush_expm1, expm1)
UNARY_FUNCTION(rush_log, log)
UNARY_FUNCTION(rush_log1p, log1p)
UNARY_FUNCTION(rush_sin, sin)
UNARY_FUNCTION(rush_cos, cos)
UNARY_FUNCTION(rush_tanh, tanh)
UNARY_FUNCTION(rush_sigmoid, sigmoid)
UNARY_FUNCTION(rush_erf, erf)
UNARY_FUNCTION(rush_real, real)
UNARY_FUNCTION(rush_imag, imag)
UNARY_FUNCTION(rush_conj, conj)
UNARY_FUNCTION(rush_angle, angle)
UNARY_FUNCTION(rush_isnan, isnan)
UNARY_FUNCTION(rush_isinf, isinf)
UNARY_FUNCTION(rush_isfinite, isfinite)
UNARY_FUNCTION(rush_logical_not, logical_not)

static rush_status choose_where(rush_context *ctx, const rush_tensor *condition,
                                const rush_tensor *a, const rush_tensor *b, rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, condition, "condition", RUSH_TYPE(RUSH_BOOL)));
    RUSH_TRY(rush_check_input(ctx, a, "a", rush_operation_where.types));
    RUSH_TRY(rush_check_input(ctx, b, "b", rush_operation_where.types));
    return map_tensors(ctx, &rush_operation_where, (const rush_tensor *[3]){condition, a, b}, out);
}

rush_status rush_where(rush_context *ctx, const rush_tensor *condition, const rush_tensor *a,
                       const rush_tensor *b, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, choose_where(ctx, condition, a, b, out));
}

static rush_status cast_tensor(rush_context *ctx, const rush_tensor *t, rush_dtype dtype,
                               rush_tensor **out) {
    RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_ALL));
    RUSH_TRY(rush_check_dtype(ctx, dtype, "dtype", RUSH_TYPES_ALL));
    if (rush_dtype_is_complex(t->dtype) && !rush_dtype_is_complex(dtype) && dtype != RUSH_BOOL)
        return rush_fail(ctx, RUSH_ERR_DTYPE,
                         "t is %s, and %s would lose its imaginary part; use rush_real or rush_abs",
                         rush_dtype_name(t->dtype), rush_dtype_name(dtype));
    RUSH_TRY(rush_tensor_new(ctx, dtype, t->rank, t->shape, out));
    RUSH_TRY(RUSH_RECORD(ctx, identity, RUSH_INPUTS(t), RUSH_OUTPUTS(*out)));
    if (dtype == t->dtype)
        return rush_copy_into(ctx, *out, t);
    const rush_program program = {.output_count = 1,
                                  .input_count = 1,
                                  .value_count = 1,
                                  .tensors = (const rush_tensor *[]){*out, t},
                                  .values = &(rush_value){.dtype = (int16_t)t->dtype},
                                  .results = &(int16_t){0}};
    return rush_run_program(ctx, &program);
}

rush_status rush_cast(rush_context *ctx, const rush_tensor *t, rush_dtype dtype,
                      rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, cast_tensor(ctx, t, dtype, out));
}

static rush_status add_multiple(rush_context *ctx, rush_tensor *y, const rush_tensor *x,
                                const rush_scalar *alpha) {
    RUSH_TRY(rush_check_destination(ctx, y, "y", RUSH_TYPES_NUMBER));
    RUSH_TRY(rush_check_input(ctx, x, "x", RUSH_TYPES_NUMBER));
    if (x->dtype != rush_dtype_real(y->dtype))
        RUSH_TRY(rush_check_same_dtype(ctx, y, "y", x, "x"));
    RUSH_TRY(rush_check_broadcasts_to(ctx, x, "x", y->rank, y->shape));
    const rush_dtype dtype = rush_working_dtype(y->dtype);
    rush_element factor;
    RUSH_TRY(rush_check_scalar(ctx, alpha, "alpha", dtype, &factor));
    return run_operation(ctx, &rush_operation_axpy, dtype, (const rush_tensor *[3]){y, x}, &factor,
                         y);
}

rush_status rush_axpy(rush_context *ctx, rush_tensor *y, const rush_tensor *x,
                      const rush_scalar *alpha) {
    RUSH_RETURN(ctx, add_multiple(ctx, y, x, alpha));
}

/* Rounds a scalar to `dtype`, and gives it in the working type. */
static rush_status working_scalar(rush_context *ctx, const rush_scalar *scalar, const char *name,
                                  rush_dtype dtype, rush_element *element) {
    RUSH_TRY(rush_check_scalar(ctx, scalar, name, dtype, element));
    if (rush_dtype_in(dtype, RUSH_TYPES_HALF))
        element->f32 = (float)rush_half_to_double(dtype, element->u16);
    return RUSH_OK;
}

/* `position` is 0 if `t` is the first operand, and 1 if it is the second. */
static rush_status apply_scalar(rush_context *ctx, const rush_operation *operation,
                                const rush_tensor *t, int position, const rush_scalar *scalar,
                                rush_tensor **out) {
    rush_element constant;
    RUSH_TRY(rush_check_input(ctx, t, "t", operation->types));
    /* A scale such as 65536 or 1e-8 is outside f16, though the result need not be. */
    const bool scales = !strcmp(operation->name, "multiply") || !strcmp(operation->name, "divide");
    const rush_dtype dtype = scales ? rush_working_dtype(t->dtype) : t->dtype;
    RUSH_TRY(working_scalar(ctx, scalar, "scalar", dtype, &constant));
    return map_tensor(ctx, operation, t, position, &constant, out);
}

rush_status rush_add_scalar(rush_context *ctx, const rush_tensor *t, const rush_scalar *scalar,
                            rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, apply_scalar(ctx, &rush_operation_add, t, 0, scalar, out));
}

rush_status rush_multiply_scalar(rush_context *ctx, const rush_tensor *t, const rush_scalar *scalar,
                                 rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, apply_scalar(ctx, &rush_operation_multiply, t, 0, scalar, out));
}

static rush_status apply_numbered(rush_context *ctx, rush_binary_operation operation,
                                  const rush_tensor *t, int position, const rush_scalar *scalar,
                                  rush_tensor **out) {
    static const rush_operation *const rows[] = {
        [RUSH_BINARY_ADD] = &rush_operation_add,
        [RUSH_BINARY_SUBTRACT] = &rush_operation_subtract,
        [RUSH_BINARY_MULTIPLY] = &rush_operation_multiply,
        [RUSH_BINARY_DIVIDE] = &rush_operation_divide,
        [RUSH_BINARY_FLOOR_DIVIDE] = &rush_operation_floor_divide,
        [RUSH_BINARY_REMAINDER] = &rush_operation_remainder,
        [RUSH_BINARY_POW] = &rush_operation_pow,
        [RUSH_BINARY_MINIMUM] = &rush_operation_minimum,
        [RUSH_BINARY_MAXIMUM] = &rush_operation_maximum,
        [RUSH_BINARY_ATAN2] = &rush_operation_atan2,
        [RUSH_BINARY_EQUAL] = &rush_operation_equal,
        [RUSH_BINARY_NOT_EQUAL] = &rush_operation_not_equal,
        [RUSH_BINARY_LESS] = &rush_operation_less,
        [RUSH_BINARY_LESS_EQUAL] = &rush_operation_less_equal,
        [RUSH_BINARY_GREATER] = &rush_operation_greater,
        [RUSH_BINARY_GREATER_EQUAL] = &rush_operation_greater_equal,
    };
    if (operation < RUSH_BINARY_ADD || operation >= RUSH_LENGTH(rows))
        return rush_fail(ctx, RUSH_ERR_ARGUMENT,
                         "operation is %d, which is none of the RUSH_BINARY constants", operation);
    /* As in NumPy, the two commonest powers are a product and a root. */
    if (operation == RUSH_BINARY_POW && position == 0 && t && scalar && scalar->imag == 0) {
        const double exponent = (double)scalar->integer + scalar->real;
        RUSH_TRY(rush_check_input(ctx, t, "t", RUSH_TYPES_NUMBER));
        if (exponent == 2)
            return apply_binary(ctx, &rush_operation_multiply, t, t, out);
        if (exponent == 0.5 && !rush_dtype_in(t->dtype, RUSH_TYPES_INTEGER))
            return apply_unary(ctx, &rush_operation_sqrt, t, out);
    }
    return apply_scalar(ctx, rows[operation], t, position, scalar, out);
}

rush_status rush_apply_scalar_right(rush_context *ctx, const rush_tensor *t,
                                    rush_binary_operation operation, const rush_scalar *scalar,
                                    rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, apply_numbered(ctx, operation, t, 0, scalar, out));
}

rush_status rush_apply_scalar_left(rush_context *ctx, const rush_tensor *t,
                                   rush_binary_operation operation, const rush_scalar *scalar,
                                   rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, apply_numbered(ctx, operation, t, 1, scalar, out));
}

static rush_status clamp_tensor(rush_context *ctx, const rush_tensor *t, const rush_scalar *low,
                                const rush_scalar *high, rush_tensor **out) {
    rush_element bounds[2];
    /* Unlike a minimum or a maximum, a clamp passes no gradient at its bound. */
    static const rush_scalar lowest = {.real = -INFINITY}, highest = {.real = INFINITY};
    RUSH_TRY(rush_check_input(ctx, t, "t", rush_operation_clamp.types));
    if (rush_is_recording(ctx) && (low || high)) {
        low = low ? low : &lowest;
        high = high ? high : &highest;
    }
    if (low)
        RUSH_TRY(working_scalar(ctx, low, "low", t->dtype, &bounds[0]));
    if (high)
        RUSH_TRY(working_scalar(ctx, high, "high", t->dtype, &bounds[low != NULL]));
    if (!low && !high)
        return cast_tensor(ctx, t, t->dtype, out);
    const rush_operation *operation = !low    ? &rush_operation_minimum
                                      : !high ? &rush_operation_maximum
                                              : &rush_operation_clamp;
    return map_tensor(ctx, operation, t, 0, bounds, out);
}

rush_status rush_clamp(rush_context *ctx, const rush_tensor *t, const rush_scalar *low,
                       const rush_scalar *high, rush_tensor **out) {
    RUSH_RETURN_TENSOR(ctx, out, clamp_tensor(ctx, t, low, high, out));
}
