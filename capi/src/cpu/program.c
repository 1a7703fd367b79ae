/* A program runs block by block. Each input's block is used where it lies if it is dense and of the
 * right type, and is otherwise gathered and cast into a buffer. Each step then runs its loop from
 * buffer to buffer, all within the first-level cache, and the results are cast and scattered. */
#include "cpu/program.h"

#include "core/threads.h"
#include "cpu/blocking.h"
#include "cpu/cast.h"
#include "cpu/copy.h"

typedef struct program_job {
    const rush_program *program;
    const rush_blocking *plan;
    int simd;
    char *buffers;
    _Atomic rush_status *fault;
} program_job;

/* One thread's progress through a block. Its job's `buffers` are the thread's own. */
typedef struct program_block {
    program_job job;
    int64_t length, done;
    /* Where each input's value is; and where the block lies in each output, if densely. */
    char *at[RUSH_MAX_OPERANDS];
} program_block;

rush_status rush_cpu_report_fault(rush_context *ctx, rush_status fault) {
    return rush_fail(ctx, fault, "%s",
                     fault == RUSH_ERR_DIVIDE_BY_ZERO ? "integer division by zero"
                                                      : "negative integer exponent");
}

static inline char *buffer_of_value(const program_block *block, int value) {
    return block->job.buffers + block->job.plan->slots[value] * block->job.plan->slot_bytes;
}

static inline const char *find_value(const program_block *block, int value) {
    const rush_program *program = block->job.program;
    return value < program->input_count ? block->at[program->output_count + value]
                                        : buffer_of_value(block, value);
}

static void run_step(const program_block *block, int number, void *out, bool streams) {
    const program_job *job = &block->job;
    const rush_value *step = &job->program->values[number];
    const rush_dtype dtype = rush_step_dtype(job->program, step);
    const void *a = find_value(block, step->operands[0]);
    if (!step->operation) {
        rush_cpu_cast_dense(job->simd, step->dtype, out, dtype, a, block->length);
        return;
    }
    const rush_status fault = rush_cpu_loop(step->operation, dtype, job->simd)(
        out, a, find_value(block, step->operands[1]), find_value(block, step->operands[2]),
        block->length, streams && (uintptr_t)out % RUSH_LINE_BYTES == 0);
    if (RUSH_UNLIKELY(fault != RUSH_OK))
        atomic_store_explicit(job->fault, fault, memory_order_relaxed);
}

/* Makes `length` elements of an operand ready, starting `block->done` into the block. */
static void read_operand(program_block *block, int operand, char *data, int64_t stride,
                         int64_t length) {
    const rush_program *program = block->job.program;
    const rush_dtype stored = program->tensors[operand]->dtype;
    const bool whole = length == block->length && stride == rush_element_size(stored);
    const int value = operand - program->output_count;
    if (value < 0) {
        block->at[operand] = whole ? data : NULL;
        return;
    }
    const rush_dtype dtype = program->values[value].dtype;
    if (whole && stored == dtype) {
        block->at[operand] = data;
        return;
    }
    const int64_t size = rush_element_size(dtype);
    block->at[operand] = buffer_of_value(block, value);
    rush_cpu_cast_row(block->job.simd, dtype, block->at[operand] + block->done * size, size, stored,
                      data, stride, length);
}

static void read_rows(void *user, char *const *data, const int64_t *strides, int64_t length) {
    program_block *block = user;
    for (int i = 0; i < block->job.plan->it.operands; i++)
        if (block->job.plan->layouts[i] == RUSH_LAID_ANYHOW)
            read_operand(block, i, data[i], strides[i], length);
    block->done += length;
}

static void write_output(const program_block *block, int output, char *data, int64_t stride,
                         int64_t length) {
    const rush_program *program = block->job.program;
    const int value = program->results[output];
    const rush_dtype dtype = program->values[value].dtype;
    const int64_t size = rush_element_size(dtype);
    rush_cpu_cast_row(block->job.simd, program->tensors[output]->dtype, data, stride, dtype,
                      find_value(block, value) + block->done * size, size, length);
}

static void write_rows(void *user, char *const *data, const int64_t *strides, int64_t length) {
    program_block *block = user;
    for (int i = 0; i < block->job.program->output_count; i++)
        if (!block->at[i])
            write_output(block, i, data[i], strides[i], length);
    block->done += length;
}

static void read_repeating_input(program_block *block, int operand) {
    const rush_iterator *it = &block->job.plan->it;
    const int64_t stride = it->strides[0][operand];
    const int64_t period = stride == 0 ? block->length : it->shape[0];
    for (block->done = 0; block->done < block->length; block->done += period)
        read_operand(block, operand, it->data[operand], stride, period);
}

static void fill_uniform_values(program_block *block) {
    const rush_program *program = block->job.program;
    for (int i = 0; i < program->value_count; i++) {
        const int64_t size = rush_element_size(program->values[i].dtype);
        if (!block->job.plan->uniform[i])
            continue;
        if (i < program->input_count)
            read_repeating_input(block, program->output_count + i);
        else if (i < rush_first_step(program))
            rush_cpu_copy_row(buffer_of_value(block, i), size,
                              (const char *)&program->constants[i - program->input_count], 0,
                              block->length, size);
        else
            run_step(block, i, buffer_of_value(block, i), false);
    }
}

static void run_block(program_block *block, int64_t begin) {
    const rush_program *program = block->job.program;
    const rush_blocking *plan = block->job.plan;
    const rush_iterator *it = &plan->it;
    block->done = 0;
    for (int i = 0; i < it->operands; i++)
        if (plan->layouts[i] == RUSH_LAID_DENSELY)
            read_operand(block, i, it->data[i] + begin * it->strides[0][i], it->strides[0][i],
                         block->length);
    if (plan->needs_walk)
        rush_iterator_walk(it, begin, begin + block->length, read_rows, block);

    const int last = program->value_count - 1;
    for (int i = rush_first_step(program); i <= last; i++) {
        if (i == last && plan->ends_in_output && block->at[0]) {
            run_step(block, i, block->at[0], plan->streams);
            return;
        }
        if (!plan->uniform[i])
            run_step(block, i, buffer_of_value(block, i), false);
    }

    bool scatters = false;
    block->done = 0;
    for (int i = 0; i < program->output_count; i++) {
        scatters = scatters || !block->at[i];
        if (block->at[i])
            write_output(block, i, block->at[i], it->strides[0][i], block->length);
    }
    if (scatters)
        rush_iterator_walk(it, begin, begin + block->length, write_rows, block);
}

static void run_program_range(void *job, int64_t begin, int64_t end, int worker) {
    program_block block = {.job = *(const program_job *)job};
    const rush_blocking *plan = block.job.plan;
    _Alignas(RUSH_LINE_BYTES) char own[RUSH_BLOCKS_BYTES];
    block.job.buffers =
        block.job.buffers ? block.job.buffers + worker * plan->slot_count * plan->slot_bytes : own;
    block.length = rush_min64(end - begin, plan->length);
    fill_uniform_values(&block);
    const int64_t row = plan->it.shape[0];
    for (; begin < end; begin += block.length) {
        block.length = rush_min64(end - begin, plan->length);
        if (plan->stops_at_rows)
            block.length = rush_min64(block.length, row - begin % row);
        run_block(&block, begin);
    }
    if (plan->streams)
        rush_cpu_finish_streaming(block.job.simd);
}

rush_status rush_cpu_run_program(rush_context *ctx, const rush_program *program) {
    rush_blocking plan;
    rush_plan_blocks(&plan, program);
    _Atomic rush_status fault = RUSH_OK;
    program_job job = {program, &plan, ctx->simd, NULL, &fault};
    const int workers = plan.it.count / 2 >= plan.grain ? ctx->threads : 1;
    /* Most programs fit the stack, so a run of them in place, as in an optimizer's step, cannot
     * stop half way for want of memory. */
    if (plan.slot_count * plan.slot_bytes > RUSH_BLOCKS_BYTES)
        RUSH_TRY(rush_host_scratch(ctx, workers * plan.slot_count, plan.slot_bytes, &job.buffers));
    rush_parallel_for(ctx, plan.it.count, plan.grain, run_program_range, &job);
    return fault == RUSH_OK ? RUSH_OK : rush_cpu_report_fault(ctx, fault);
}
