/* What the tests of threads share. A file that includes this defines _GNU_SOURCE first. */
#ifndef UNIT_THREADS_H
#define UNIT_THREADS_H

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "support.h"

enum { COUNTING_SIDE = 512, MOST_LISTED_THREADS = 1024 };

static inline rush_tensor *new_counting_matrix(rush_context *ctx) {
    const rush_scalar end = {.integer = COUNTING_SIDE * COUNTING_SIDE};
    rush_tensor *flat, *square;
    OK(rush_arange(ctx, RUSH_I32, &(rush_scalar){0}, &end, &(rush_scalar){.integer = 1}, &flat));
    OK(rush_view(ctx, flat, SHAPE(COUNTING_SIDE, COUNTING_SIDE), &square));
    rush_tensor_release(flat);
    return square;
}

/* Work for the pool. It asserts nothing, so that a forked child can call it too. */
static inline bool transposes_rightly(rush_context *ctx, const rush_tensor *counting) {
    rush_tensor *t = NULL;
    bool right = !rush_scope_begin(ctx) && !rush_transpose(ctx, counting, 0, 1, &t) &&
                 !rush_contiguous(ctx, t, &t);
    const int32_t *values = rush_tensor_data(t);
    for (int i = 0; i < COUNTING_SIDE * COUNTING_SIDE && right; i++)
        right = values[i] == i % COUNTING_SIDE * COUNTING_SIDE + i / COUNTING_SIDE;
    return !rush_scope_end(ctx) && right;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, function, argument), 0);
    return thread;
}

#ifdef __linux__
typedef struct thread_list {
    int count;
    pid_t ids[MOST_LISTED_THREADS];
} thread_list;

static inline thread_list list_threads(void) {
    thread_list list = {0};
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        abort();
    for (const struct dirent *task; (task = readdir(tasks)) && list.count < MOST_LISTED_THREADS;)
        if (task->d_name[0] != '.')
            list.ids[list.count++] = (pid_t)strtol(task->d_name, NULL, 10);
    closedir(tasks);
    return list;
}
#endif

#endif
