#include "cpu/blocking.h"

#include "cpu/program.h"

/* The most bytes in a buffer. */
#define BLOCK_BYTES 4096
/* Blocks are a multiple of this many elements, unless a repeating row leaves no room for that. */
#define BLOCK_UNIT 64
/* From this many elements, a dense row is worth a block of its own, to spare a copy. */
#define BLOCK_ROW_LEAST 128
/* An output this large is taken to fit no cache. */
#define BLOCK_FAR_BYTES (32 << 20)

/* Gives the elements after which the repeating operands start again. */
static int64_t find_layouts(rush_blocking *plan, const rush_program *program, int64_t longest) {
    const rush_iterator *it = &plan->it;
    const int64_t row = it->shape[0];
    int64_t period = 1;
    plan->needs_walk = plan->stops_at_rows = false;
    for (int i = 0; i < it->operands; i++) {
        const int64_t size = rush_element_size(program->tensors[i]->dtype),
                      step = it->strides[0][i];
        bool dense = step == size, repeats = step == 0 || (it->rank > 1 && row <= longest);
        for (int dimension = 1; dimension < it->rank; dimension++) {
            const int64_t stride = it->strides[dimension][i];
            dense = dense && stride == it->strides[dimension - 1][i] * it->shape[dimension - 1];
            repeats = repeats && stride == 0;
        }
        if (dense) {
            plan->layouts[i] = RUSH_LAID_DENSELY;
        } else if (repeats) {
            plan->layouts[i] = RUSH_LAID_REPEATING;
            period = step == 0 ? period : row;
        } else {
            plan->layouts[i] = RUSH_LAID_ANYHOW;
            plan->needs_walk = true;
            plan->stops_at_rows = plan->stops_at_rows || (step == size && row >= BLOCK_ROW_LEAST);
        }
    }
    return period;
}

/* Gives each value a buffer, reusing those of steps whose last reader has run. */
static void assign_slots(rush_blocking *plan, const rush_program *program) {
    const int first_step = rush_first_step(program);
    int16_t last_reader[RUSH_PROGRAM_MAX_VALUES], holders[RUSH_PROGRAM_MAX_VALUES];
    for (int i = 0; i < program->value_count; i++) {
        const rush_value *value = &program->values[i];
        last_reader[i] = 0;
        plan->uniform[i] = i >= program->input_count ||
                           plan->layouts[program->output_count + i] == RUSH_LAID_REPEATING;
        for (int k = 0; i >= first_step && k < rush_operand_count(value); k++) {
            last_reader[value->operands[k]] = (int16_t)i;
            plan->uniform[i] = plan->uniform[i] && plan->uniform[value->operands[k]];
        }
    }
    for (int i = 0; i < program->output_count; i++)
        last_reader[program->results[i]] = INT16_MAX;

    int count = 0;
    for (int i = 0; i < program->value_count; i++) {
        int slot = plan->uniform[i] || i < first_step ? count : 0;
        while (slot < count && (plan->uniform[holders[slot]] || last_reader[holders[slot]] >= i))
            slot++;
        count += slot == count;
        holders[slot] = (int16_t)i;
        plan->slots[i] = (int16_t)slot;
    }
    plan->slot_count = count;
}

/* Whether one step can run from the inputs to the output with no buffer, and so with no blocks. */
static bool is_one_dense_step(const rush_blocking *plan, const rush_program *program) {
    bool dense = plan->ends_in_output && program->value_count == program->input_count + 1 &&
                 plan->layouts[0] == RUSH_LAID_DENSELY;
    for (int i = 0; dense && i < program->input_count; i++)
        dense = plan->layouts[1 + i] == RUSH_LAID_DENSELY &&
                program->tensors[1 + i]->dtype == program->values[i].dtype;
    return dense;
}

void rush_plan_blocks(rush_blocking *plan, const rush_program *program) {
    const rush_iterator *it = &plan->it;
    rush_iterator_init(&plan->it, program->output_count + program->input_count, program->tensors);
    int64_t size = 1;
    for (int i = 0; i < program->value_count; i++)
        size = rush_max64(size, rush_element_size(program->values[i].dtype));
    const int64_t period = find_layouts(plan, program, BLOCK_BYTES / size);
    assign_slots(plan, program);

    const int64_t room =
        rush_min64(BLOCK_BYTES, RUSH_BLOCKS_BYTES / rush_max64(plan->slot_count, 1)) / size;
    const int64_t unit = period == 1 || period * BLOCK_UNIT <= room ? period * BLOCK_UNIT : period;
    plan->length = rush_max64(rush_min64(room, it->count) / unit, 1) * unit;
    plan->slot_bytes = rush_round_up(plan->length * size, RUSH_LINE_BYTES);
    const int last = program->value_count - 1, steps = last + 1 - rush_first_step(program);
    plan->grain = rush_round_up(RUSH_PROGRAM_GRAIN / rush_max64(steps, 1), plan->length);

    const rush_tensor *output = program->tensors[0];
    plan->ends_in_output = steps > 0 && program->output_count == 1 && program->results[0] == last &&
                           !plan->uniform[last] && output->dtype == program->values[last].dtype;
    /* An output that is also read is in the cache by the time it is written. */
    plan->streams = plan->ends_in_output && rush_tensor_bytes(output) >= BLOCK_FAR_BYTES;
    for (int i = 1; i < it->operands; i++)
        plan->streams = plan->streams && it->data[i] != it->data[0];
    if (is_one_dense_step(plan, program))
        plan->length = it->count;
}
