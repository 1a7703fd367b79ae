/* What the solves take from the factorizations. */
#ifndef RUSH_OPS_FACTORIZATIONS_H
#define RUSH_OPS_FACTORIZATIONS_H

#include "core/matrices.h"

/* One outcome for each matrix of `a`. They are RUSH_OK if `a` is empty, when no back end runs. */
rush_status rush_new_outcomes(rush_context *ctx, const rush_tensor *a, rush_tensor **outcomes);

/* Room for the outcome of a lone matrix on the CPU. */
typedef struct rush_outcome_room {
    rush_tensor tensor;
    int32_t outcome;
} rush_outcome_room;

/* rush_new_outcomes, but in `room` where that will do, as an allocation would be much of the time
 * for a small matrix. That is only a description: no view of it may be made. */
static inline rush_status rush_outcomes_in(rush_context *ctx, const rush_tensor *a, bool wants_info,
                                           rush_outcome_room *room, rush_tensor **outcomes) {
    if (wants_info || ctx->device || a->rank > 2)
        return rush_new_outcomes(ctx, a, outcomes);
    room->outcome = RUSH_OK;
    room->tensor.dtype = RUSH_I32;
    room->tensor.rank = 0;
    room->tensor.count = 1;
    room->tensor.data = (char *)&room->outcome;
    *outcomes = &room->tensor;
    return RUSH_OK;
}

/* rush_lu() for checked input, with the outcomes not yet reported. */
rush_status rush_factor_lu(rush_context *ctx, const rush_tensor *a, rush_tensor **lu,
                           rush_tensor **pivots, rush_tensor **outcomes);

#endif
