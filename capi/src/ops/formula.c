#include "kernel/formula.h"

#include "ops/check.h"
#include "ops/copy.h"
#include "ops/program.h"

#define FORMULA_TYPES (RUSH_TYPE(RUSH_BOOL) | RUSH_TYPES_FLOAT | RUSH_TYPES_COMPLEX)

static rush_status new_formula(rush_context *ctx, const char *text, const char *inputs,
                               const char *parameters, const char *outputs, rush_formula **out) {
    RUSH_REQUIRE(ctx, out);
    RUSH_REQUIRE(ctx, text);
    RUSH_REQUIRE(ctx, inputs);
    RUSH_REQUIRE(ctx, outputs);
    rush_formula *formula = rush_pool_allocate_object(ctx->pool, sizeof *formula);
    if (!formula)
        return rush_fail(ctx, RUSH_ERR_NO_MEMORY, "out of memory for a formula");
    formula->deallocate = ctx->pool->deallocate;
    formula->allocator_user = ctx->pool->allocator_user;
    const char *const lists[RUSH_LISTS] = {inputs, parameters ? parameters : "", outputs};
    const rush_status status = rush_parse_formula(ctx, text, lists, formula);
    if (status == RUSH_OK)
        *out = formula;
    else
        rush_formula_release(formula);
    return status;
}

rush_status rush_formula_new(rush_context *ctx, const char *text, const char *inputs,
                             const char *parameters, const char *outputs, rush_formula **out) {
    if (out)
        *out = NULL;
    RUSH_RETURN(ctx, new_formula(ctx, text, inputs, parameters, outputs, out));
}

void rush_formula_release(rush_formula *formula) {
    if (formula)
        formula->deallocate(formula->allocator_user, formula, sizeof *formula);
}

int32_t rush_formula_input_count(const rush_formula *formula) {
    return formula ? formula->counts[RUSH_LIST_INPUTS] : 0;
}

int32_t rush_formula_parameter_count(const rush_formula *formula) {
    return formula ? formula->counts[RUSH_LIST_PARAMETERS] : 0;
}

int32_t rush_formula_output_count(const rush_formula *formula) {
    return formula ? formula->counts[RUSH_LIST_OUTPUTS] : 0;
}

/* One application of a formula. */
typedef struct formula_call {
    const rush_formula *formula;
    int32_t counts[RUSH_LISTS];
    const rush_tensor *const *inputs;
    const rush_scalar *parameters;
    /* Whether the caller gave destinations, or else room for results. */
    bool writes;
    rush_tensor *const *outputs;

    /* The first tensor that is not bool, which sets the precision, and its name. */
    const rush_tensor *leader;
    const char *leader_name;
    rush_program program;
    const rush_tensor *tensors[RUSH_MAX_OPERANDS];
} formula_call;

static rush_status check_formula_counts(rush_context *ctx, const formula_call *call) {
    const char *const nouns[RUSH_LISTS] = {"input", "parameter",
                                           call->writes ? "destination" : "output"};
    const void *const arrays[RUSH_LISTS] = {call->inputs, call->parameters, call->outputs};
    for (int list = 0; list < RUSH_LISTS; list++) {
        if (call->counts[list] != call->formula->counts[list])
            return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%s_count is %d, but the formula has %d",
                             nouns[list], call->counts[list], call->formula->counts[list]);
        if (call->counts[list] > 0 && !arrays[list])
            return rush_fail(ctx, RUSH_ERR_ARGUMENT, "%ss is NULL", nouns[list]);
    }
    return RUSH_OK;
}

static rush_status check_precision(rush_context *ctx, formula_call *call, const rush_tensor *t,
                                   const char *name) {
    if (t->dtype == RUSH_BOOL)
        return RUSH_OK;
    if (!call->leader) {
        call->leader = t;
        call->leader_name = name;
    }
    if (rush_dtype_real(t->dtype) == rush_dtype_real(call->leader->dtype))
        return RUSH_OK;
    return rush_check_same_dtype(ctx, call->leader, call->leader_name, t, name);
}

/* Checks all but the shapes and the types of the outputs, and makes the program. */
static rush_status prepare_formula(rush_context *ctx, formula_call *call) {
    const rush_formula *formula = call->formula;
    RUSH_REQUIRE(ctx, formula);
    RUSH_TRY(check_formula_counts(ctx, call));
    const int input_count = call->counts[RUSH_LIST_INPUTS];
    for (int i = 0; i < input_count; i++) {
        const char *name = formula->names[RUSH_LIST_INPUTS][i];
        RUSH_TRY(rush_check_input(ctx, call->inputs[i], name, FORMULA_TYPES));
        RUSH_TRY(check_precision(ctx, call, call->inputs[i], name));
        call->tensors[call->counts[RUSH_LIST_OUTPUTS] + i] = call->inputs[i];
    }
    for (int i = 0; call->writes && i < call->counts[RUSH_LIST_OUTPUTS]; i++) {
        const char *name = formula->names[RUSH_LIST_OUTPUTS][i];
        RUSH_TRY(rush_check_destination(ctx, call->outputs[i], name, FORMULA_TYPES));
        RUSH_TRY(check_precision(ctx, call, call->outputs[i], name));
    }
    for (int i = 0; i < call->counts[RUSH_LIST_PARAMETERS]; i++) {
        const char *name = formula->names[RUSH_LIST_PARAMETERS][i];
        if (call->parameters[i].imag != 0 && !formula->terms[input_count + i].is_complex)
            return rush_fail(ctx, RUSH_ERR_DTYPE,
                             "%s has an imaginary part; list the parameter as \"complex %s\"", name,
                             name);
    }
    const rush_dtype real = call->leader ? rush_dtype_real(call->leader->dtype) : RUSH_F64;
    RUSH_TRY(
        rush_lower_formula(ctx, formula, real, call->inputs, call->parameters, &call->program));
    call->program.tensors = call->tensors;
    return RUSH_OK;
}

static rush_status output_dtype(rush_context *ctx, const formula_call *call, int output,
                                rush_dtype *dtype) {
    const char *name = call->formula->names[RUSH_LIST_OUTPUTS][output];
    *dtype = call->program.values[call->program.results[output]].dtype;
    if (*dtype == RUSH_BOOL)
        return RUSH_OK;
    if (!call->leader)
        return rush_fail(ctx, RUSH_ERR_DTYPE,
                         "%s is a number, but all tensors are bool, so none gives it a type", name);
    if (!rush_dtype_in(call->leader->dtype, RUSH_TYPES_HALF))
        return RUSH_OK;
    if (rush_dtype_is_complex(*dtype))
        return rush_fail(ctx, RUSH_ERR_DTYPE, "%s is complex, but %s is %s; cast it to f32", name,
                         call->leader_name, rush_dtype_name(call->leader->dtype));
    *dtype = call->leader->dtype;
    return RUSH_OK;
}

static rush_status apply_formula(rush_context *ctx, formula_call *call, rush_tensor **outputs) {
    RUSH_REQUIRE(ctx, outputs);
    RUSH_TRY(prepare_formula(ctx, call));
    const char *names[RUSH_FORMULA_MAX_TENSORS];
    for (int i = 0; i < call->program.input_count; i++)
        names[i] = call->formula->names[RUSH_LIST_INPUTS][i];
    rush_shape shape;
    RUSH_TRY(rush_check_broadcast(ctx, call->program.input_count, call->inputs, names, &shape));
    for (int i = 0; i < call->program.output_count; i++) {
        rush_dtype dtype;
        RUSH_TRY(output_dtype(ctx, call, i, &dtype));
        RUSH_TRY(rush_tensor_new(ctx, dtype, shape.rank, shape.sizes, &outputs[i]));
        call->tensors[i] = outputs[i];
    }
    RUSH_TRY(rush_run_program(ctx, &call->program));
    return rush_is_recording(ctx) ? rush_record_program(ctx, &call->program, false) : RUSH_OK;
}

rush_status rush_formula_apply(rush_context *ctx, const rush_formula *formula, int32_t input_count,
                               const rush_tensor *const *inputs, int32_t parameter_count,
                               const rush_scalar *parameters, int32_t output_count,
                               rush_tensor **outputs) {
    rush_mark mark;
    RUSH_TRY(rush_call_begin_with_arrays(ctx, __func__, &mark, input_count, &inputs, output_count,
                                         outputs));
    rush_tensor **results[RUSH_FORMULA_MAX_TENSORS] = {NULL};
    for (int32_t i = 0; outputs && i < output_count && i < RUSH_LENGTH(results); i++)
        results[i] = &outputs[i];
    formula_call call = {formula,
                         {input_count, parameter_count, output_count},
                         inputs,
                         parameters,
                         .outputs = outputs};
    return rush_call_end(ctx, mark, apply_formula(ctx, &call, outputs), RUSH_LENGTH(results),
                         results);
}

static rush_status check_formula_destination(rush_context *ctx, const formula_call *call,
                                             int output) {
    const rush_tensor *t = call->outputs[output], *first = call->outputs[0];
    const char *name = call->formula->names[RUSH_LIST_OUTPUTS][output];
    rush_dtype dtype;
    RUSH_TRY(output_dtype(ctx, call, output, &dtype));
    if (t->dtype != dtype)
        return rush_fail(ctx, RUSH_ERR_DTYPE, "%s comes out as %s, but its destination is %s", name,
                         rush_dtype_name(dtype), rush_dtype_name(t->dtype));
    if (!rush_same_shape(t, first))
        return rush_fail(ctx, RUSH_ERR_SHAPE, "%s has shape %s, but %s has shape %s", name,
                         rush_shape_text(t).text, call->formula->names[RUSH_LIST_OUTPUTS][0],
                         rush_shape_text(first).text);
    return RUSH_OK;
}

static rush_status apply_formula_into(rush_context *ctx, formula_call *call) {
    RUSH_TRY(prepare_formula(ctx, call));
    const int count = call->program.output_count;
    for (int i = 0; i < count; i++)
        RUSH_TRY(check_formula_destination(ctx, call, i));
    for (int i = 0; i < call->program.input_count; i++)
        RUSH_TRY(rush_check_broadcasts_to(ctx, call->inputs[i],
                                          call->formula->names[RUSH_LIST_INPUTS][i],
                                          call->outputs[0]->rank, call->outputs[0]->shape));

    /* A destination that may overlap an earlier one is computed aside, and written afterwards. */
    for (int i = 0; i < count; i++) {
        rush_tensor *t = call->outputs[i];
        for (int earlier = 0; earlier < i && t == call->outputs[i]; earlier++)
            if (rush_may_overlap(t, call->outputs[earlier]))
                RUSH_TRY(rush_tensor_new(ctx, t->dtype, t->rank, call->outputs[i]->shape, &t));
        call->tensors[i] = t;
    }
    RUSH_TRY(rush_run_program(ctx, &call->program));
    for (int i = 0; i < count; i++)
        if (call->tensors[i] != call->outputs[i])
            RUSH_TRY(rush_copy_into(ctx, call->outputs[i], call->tensors[i]));
    return RUSH_OK;
}

rush_status rush_formula_apply_into(rush_context *ctx, const rush_formula *formula,
                                    int32_t input_count, const rush_tensor *const *inputs,
                                    int32_t parameter_count, const rush_scalar *parameters,
                                    int32_t destination_count, rush_tensor *const *destinations) {
    formula_call call = {formula,        {input_count, parameter_count, destination_count},
                         inputs,         parameters,
                         .writes = true, .outputs = destinations};
    RUSH_RETURN(ctx, apply_formula_into(ctx, &call));
}
