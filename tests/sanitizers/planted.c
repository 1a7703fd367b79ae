/* Makes the library commit the fault that PLANTED_FAULT names, by misusing it. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <rushlight/rushlight.h>

enum { COUNT = 100 };

static rush_context *new_context(void) {
    rush_context *ctx;
    if (rush_context_new("cpu", NULL, &ctx) != RUSH_OK)
        abort();
    return ctx;
}

static void add_up(rush_context *ctx, float *values) {
    rush_tensor *t, *sum;
    if (rush_wrap(ctx, RUSH_F32, 1, (int64_t[]){COUNT}, values, NULL, &t) ||
        rush_sum(ctx, t, 0, NULL, 0, &sum))
        abort();
    rush_tensor_release(t);
    rush_tensor_release(sum);
}

static void *update(void *t) {
    rush_context *ctx = new_context();
    rush_axpy(ctx, t, t, &(rush_scalar){.real = 1});
    rush_context_release(ctx);
    return NULL;
}

static void plant(const char *fault) {
    rush_context *ctx = new_context();
    rush_tensor *t, *other = NULL;
    if (rush_ones(ctx, RUSH_F32, 1, (int64_t[]){COUNT}, &t) != RUSH_OK)
        abort();
    float *values = rush_tensor_data(t);
    /* The pool has rounded the block up, and has its header before it. */
    if (strcmp(fault, "overflow") == 0)
        add_up(ctx, values + 1);
    if (strcmp(fault, "underflow") == 0)
        add_up(ctx, values - 1);
    if (strcmp(fault, "misalignment") == 0)
        rush_ones(ctx, RUSH_F32, 1, (int64_t *)((char *)(int64_t[2]){0} + 1), &other);
    if (strcmp(fault, "race") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, update, t);
        rush_axpy(ctx, t, t, &(rush_scalar){.real = 1});
        pthread_join(thread, NULL);
    }
    /* Several, since a stale register may point to one. */
    for (int i = 0; i < 10 && strcmp(fault, "leak") == 0; i++)
        rush_ones(ctx, RUSH_F32, 0, NULL, &other);
    rush_tensor_release(other);
    rush_tensor_release(t);
    /* The pool keeps the block. */
    if (strcmp(fault, "released memory") == 0)
        add_up(ctx, values);
    if (strcmp(fault, "released tensor") == 0 && rush_tensor_count(t) != COUNT)
        abort();
    rush_context_release(ctx);
}

void plant_fault(void) {
    const char *fault = getenv("PLANTED_FAULT");
    plant(fault ? fault : "");
}

#ifdef PLANTED_AS_UNIT_TEST
#include <criterion/criterion.h>

Test(planted, fault) {
    plant_fault();
}
#endif
