/* How a program is cut into blocks, and where each of its values is kept. */
#ifndef RUSH_CPU_BLOCKING_H
#define RUSH_CPU_BLOCKING_H

#include "kernel/program.h"

#define RUSH_LINE_BYTES 64
/* The most bytes in all of a thread's buffers, while blocks can still shrink. */
#define RUSH_BLOCKS_BYTES 24576

typedef enum rush_operand_layout {
    RUSH_LAID_ANYHOW,
    /* In the order of the walk. */
    RUSH_LAID_DENSELY,
    /* As one element, or one short row, over and over: the same in every block. */
    RUSH_LAID_REPEATING
} rush_operand_layout;

typedef struct rush_blocking {
    rush_iterator it;
    rush_operand_layout layouts[RUSH_MAX_OPERANDS];
    /* Whether an operand is laid anyhow, and whether blocks end with rows, to use it in place. */
    bool needs_walk, stops_at_rows;
    /* Whether the last step gives the only output, in its type. No other step may write straight
     * into an output, since that can be an input too. */
    bool ends_in_output;
    /* Whether that step's stores bypass the cache, which spares reading the output first. */
    bool streams;

    /* The most elements in a block. Work is shared out in multiples of `grain`. */
    int64_t length, grain;
    /* Each thread has `slot_count` buffers, and each value uses one. A uniform value is the same in
     * every block, and is computed once. */
    int64_t slot_count, slot_bytes;
    int16_t slots[RUSH_PROGRAM_MAX_VALUES];
    bool uniform[RUSH_PROGRAM_MAX_VALUES];
} rush_blocking;

void rush_plan_blocks(rush_blocking *plan, const rush_program *program);

#endif
