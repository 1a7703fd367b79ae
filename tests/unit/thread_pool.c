/* The thread pool as a guest in the process. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for affinity */
#include <fenv.h>
#include <stdio.h>

#include "threads.h"

#ifdef __linux__
/* The process's threads that may run on the same processors as the caller. */
static int count_threads_like_this(void) {
    cpu_set_t own, other;
    cr_assert_eq(sched_getaffinity(0, sizeof own, &own), 0);
    const thread_list all = list_threads();
    int count = 0;
    for (int i = 0; i < all.count; i++)
        count += !sched_getaffinity(all.ids[i], sizeof other, &other) && CPU_EQUAL(&own, &other);
    return count;
}

/* Inexact values, which show the rounding mode of the threads that made them. */
static rush_tensor *new_fractions(int32_t threads) {
    rush_context *ctx = open_with("cpu", (rush_context_options){.threads = threads});
    rush_tensor *t;
    OK(rush_random_uniform(ctx, &(rush_generator){0}, RUSH_F32, SHAPE(1 << 22), 0.1, 0.7, &t));
    rush_context_release(ctx);
    return t;
}

static void *start_the_pool_pinned_and_rounding_up(void *rounding) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_assert_eq(fesetround(FE_UPWARD), 0);
    rush_tensor_release(new_fractions(4));
    *(int *)rounding = fegetround();
    return NULL;
}

Test(thread_pool, workers_do_not_take_after_the_first_caller, .timeout = 120) {
    const int before = count_threads_like_this();
    int rounding;
    pthread_join(start_thread(start_the_pool_pinned_and_rounding_up, &rounding), NULL);
    cr_assert_eq(rounding, FE_UPWARD);
    cr_expect_geq(count_threads_like_this(), before + 3);
    rush_tensor *alone = new_fractions(1), *together = new_fractions(4);
    cr_assert_arr_eq(rush_tensor_data(alone), rush_tensor_data(together), sizeof(float) << 22);
    rush_tensor_release(alone);
    rush_tensor_release(together);
}

static thread_list threads_since(const thread_list *before) {
    const thread_list all = list_threads();
    thread_list added = {0};
    for (int i = 0; i < all.count; i++) {
        bool is_new = true;
        for (int k = 0; k < before->count; k++)
            is_new &= before->ids[k] != all.ids[i];
        if (is_new)
            added.ids[added.count++] = all.ids[i];
    }
    return added;
}

/* How often the threads have left a processor, or -1 unless they are all asleep. */
static long switches_of_sleepers(const thread_list *threads) {
    long switches = 0;
    bool asleep = true;
    for (int i = 0; i < threads->count; i++) {
        char line[256];
        snprintf(line, sizeof line, "/proc/self/task/%d/status", threads->ids[i]);
        FILE *status = fopen(line, "r");
        cr_assert_not_null(status);
        while (fgets(line, sizeof line, status)) {
            if (strstr(line, "State:"))
                asleep &= strstr(line, "sleeping") != NULL;
            if (strstr(line, "ctxt_switches:"))
                switches += strtol(strchr(line, ':') + 1, NULL, 10);
        }
        fclose(status);
    }
    return asleep ? switches : -1;
}

/* Waits until the workers have not run for a whole second, through which the context does work too
 * small to share. Gives their switches. However slow the machine, only a restless pool fails. */
static long wait_for_stillness(rush_context *ctx, const thread_list *workers) {
    long last = -1;
    for (int looks = 0, still = 0; still < 10; looks++) {
        cr_assert_lt(looks, 600, "the workers never come to rest");
        rush_tensor *t;
        OK(rush_ones(ctx, RUSH_F32, SHAPE(100), &t));
        rush_tensor_release(t);
        usleep(100000);
        const long switches = switches_of_sleepers(workers);
        still = switches >= 0 && switches == last ? still + 1 : 0;
        last = switches;
    }
    return last;
}

Test(thread_pool, idle_workers_sleep_until_there_is_work, .timeout = 300) {
    const thread_list before = list_threads();
    rush_context *ctx = open_with("cpu", (rush_context_options){.threads = 4});
    cr_assert_eq(threads_since(&before).count, 0);
    rush_tensor *matrix = new_counting_matrix(ctx);
    cr_assert(transposes_rightly(ctx, matrix));
    const thread_list workers = threads_since(&before);
    cr_assert_eq(workers.count, 3);
    const long first = wait_for_stillness(ctx, &workers);
    cr_assert(transposes_rightly(ctx, matrix));
    cr_assert_geq(wait_for_stillness(ctx, &workers), first + workers.count);
    rush_tensor_release(matrix);
    close_empty(ctx);
}
#endif
