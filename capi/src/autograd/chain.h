/* Writing a derivative as a formula of nested calls. After the first failure each does nothing and
 * gives NULL, so only `status` is checked, at the end. */
#ifndef RUSH_AUTOGRAD_CHAIN_H
#define RUSH_AUTOGRAD_CHAIN_H

#include <rushlight/creation.h>
#include <rushlight/elementwise.h>

#include "autograd/record.h"

typedef struct rush_chain {
    rush_context *ctx;
    rush_status status;
} rush_chain;

/* Defines a link: `call` computes `out` from the parameters, on `c->ctx`. */
#define RUSH_CHAIN_LINK(name, call, ...)                                                           \
    static inline rush_tensor *name(rush_chain *c, __VA_ARGS__) {                                  \
        rush_tensor *out = NULL;                                                                   \
        if (c->status == RUSH_OK)                                                                  \
            c->status = (call);                                                                    \
        return out;                                                                                \
    }

typedef rush_status (*rush_unary_fn)(rush_context *, const rush_tensor *, rush_tensor **);
typedef rush_status (*rush_binary_fn)(rush_context *, const rush_tensor *, const rush_tensor *,
                                      rush_tensor **);

RUSH_CHAIN_LINK(chain_map, function(c->ctx, t, &out), rush_unary_fn function, const rush_tensor *t)
RUSH_CHAIN_LINK(chain_pair, function(c->ctx, a, b, &out), rush_binary_fn function,
                const rush_tensor *a, const rush_tensor *b)
RUSH_CHAIN_LINK(chain_times, rush_multiply(c->ctx, a, b, &out), const rush_tensor *a,
                const rush_tensor *b)
RUSH_CHAIN_LINK(chain_scalar,
                rush_apply_scalar_right(c->ctx, t, operation, &(rush_scalar){.real = number}, &out),
                const rush_tensor *t, rush_binary_operation operation, double number)
RUSH_CHAIN_LINK(chain_cast, rush_cast(c->ctx, t, dtype, &out), const rush_tensor *t,
                rush_dtype dtype)
RUSH_CHAIN_LINK(chain_zero, rush_zeros(c->ctx, like->dtype, 0, NULL, &out), const rush_tensor *like)
RUSH_CHAIN_LINK(chain_where, rush_where(c->ctx, condition, a, b, &out),
                const rush_tensor *condition, const rush_tensor *a, const rush_tensor *b)

/* `t`, but zero wherever `test` is. */
static inline rush_tensor *chain_zero_with(rush_chain *c, const rush_tensor *test,
                                           const rush_tensor *t) {
    return chain_where(c, chain_scalar(c, test, RUSH_BINARY_EQUAL, 0), chain_zero(c, t), t);
}

/* For each element, the product of the others along the axes in `mask`. */
rush_tensor *rush_chain_other_factors(rush_chain *c, const rush_tensor *x, uint32_t mask);

#endif
