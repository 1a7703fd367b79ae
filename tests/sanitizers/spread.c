/* A loop's owner often finishes it before a worker wakes, and then no race can show. Here it waits
 * in its first range until a worker has one too. Its atomics are relaxed, and so order nothing.
 *
 * Each place whose loop was shared in this way is appended to the file that SPREAD_LOG names. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/threads.h"

static _Thread_local const char *place_file;
static _Thread_local int place_line;

void spread_from(const char *file, int line) {
    place_file = file;
    place_line = line;
}

typedef struct watched_loop {
    rush_range_fn range;
    void *user;
    int64_t count;
    atomic_bool owner_began, worker_began;
} watched_loop;

static void wait_for(const atomic_bool *flag) {
    for (int naps = 0; naps < 20000 && !atomic_load_explicit(flag, memory_order_relaxed); naps++)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

static void run_watched_range(void *user, int64_t begin, int64_t end, int worker) {
    watched_loop *loop = user;
    atomic_store_explicit(worker ? &loop->worker_began : &loop->owner_began, true,
                          memory_order_relaxed);
    /* The whole loop in one range means that the pool is busy. */
    if (end - begin < loop->count)
        wait_for(worker ? &loop->owner_began : &loop->worker_began);
    loop->range(loop->user, begin, end, worker);
}

void spread_loop(int threads, int64_t count, int64_t grain, rush_range_fn range, void *user) {
    const char *file = place_file, *path = getenv("SPREAD_LOG");
    const int line = place_line;
    if (!path || threads < 2) {
        rush_parallel_run(threads, count, grain, range, user);
        return;
    }
    watched_loop loop = {range, user, .count = count};
    rush_parallel_run(threads, count, grain, run_watched_range, &loop);
    FILE *log = loop.owner_began && loop.worker_began ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s:%d\n", file, line);
        fclose(log);
    }
}
