/* One loop runs on the pool at a time. Its owner works too, and waits only for the workers that
 * have joined, so a worker that is slow to wake, or could not be started, delays nothing. */
#include "core/threads.h"

/* How long a worker watches for the next loop before it sleeps; waking it costs about as much. */
#define WORKER_SPIN_NANOSECONDS 100000

/* The pool's `state` packs whether the loop can be joined, with how many workers are inside it. */
#define LOOP_OPEN (1U << 31)

typedef struct parallel_loop {
    rush_range_fn range;
    void *user;
    int64_t count, grain;
    int threads;
} parallel_loop;

/* The grains that one thread starts on. Successive loops over the same data cut it alike, so each
 * core finds in its own cache what it wrote in the loop before. */
typedef struct loop_share {
    _Alignas(64) _Atomic int64_t next;
    int64_t end;
} loop_share;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the groups get a cache line each */
typedef struct thread_pool {
    atomic_bool owned;
    /* The owner's alone. */
    int started;
    rush_thread workers[RUSH_MAX_THREADS];

    _Alignas(64) parallel_loop loop;
    loop_share shares[RUSH_MAX_THREADS];
    _Alignas(64) atomic_uint state;
    atomic_int last_number;

    /* Counts loops; idle workers watch it. */
    _Alignas(64) atomic_uint generation;
    atomic_bool resting, stopping;
    atomic_int sleepers;
    rush_mutex mutex;
    rush_condition wake;
} thread_pool;

static thread_pool process_threads = {.mutex = RUSH_MUTEX_INIT, .wake = RUSH_CONDITION_INIT};

/* Works on its own share, then helps with the others. Ranges shrink as a share's end nears: long
 * for locality at first, short for balance last. */
static void work_on_loop(thread_pool *pool, int worker) {
    const parallel_loop loop = pool->loop;
    for (int i = 0; i < loop.threads; i++) {
        loop_share *share = &pool->shares[(worker + i) % loop.threads];
        int64_t begin = atomic_load_explicit(&share->next, memory_order_relaxed);
        while (begin < share->end) {
            const int64_t end = begin + rush_max64((share->end - begin) / 2, 1);
            /* Ranges need no order among themselves: `state` orders them with the owner. */
            if (atomic_compare_exchange_weak_explicit(&share->next, &begin, end,
                                                      memory_order_relaxed, memory_order_relaxed)) {
                const int64_t last = (end - 1) * loop.grain;
                loop.range(loop.user, begin * loop.grain,
                           last + rush_min64(loop.grain, loop.count - last), worker);
                begin = end;
            }
        }
    }
}

static void join_open_loop(thread_pool *pool, int number) {
    unsigned state = atomic_load(&pool->state);
    do {
        if (!(state & LOOP_OPEN))
            return;
    } while (!atomic_compare_exchange_weak(&pool->state, &state, state + 1));
    if (number < pool->loop.threads)
        work_on_loop(pool, number);
    atomic_fetch_sub(&pool->state, 1);
}

static void wait_for_generation_after(thread_pool *pool, unsigned seen) {
    const int64_t deadline = rush_monotonic_nanoseconds() + WORKER_SPIN_NANOSECONDS;
    do {
        for (int spin = 0; spin < 32; spin++) {
            if (atomic_load(&pool->generation) != seen)
                return;
            rush_spin_pause();
        }
    } while (!atomic_load(&pool->resting) && rush_monotonic_nanoseconds() < deadline);

    rush_mutex_lock(&pool->mutex);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(&pool->generation) == seen)
        rush_condition_wait(&pool->wake, &pool->mutex);
    atomic_fetch_sub(&pool->sleepers, 1);
    rush_mutex_unlock(&pool->mutex);
}

static void *run_worker(void *argument) {
    thread_pool *pool = argument;
    const int number = atomic_fetch_add(&pool->last_number, 1) + 1;
    for (;;) {
        const unsigned seen = atomic_load(&pool->generation);
        if (atomic_load(&pool->stopping))
            return NULL;
        join_open_loop(pool, number);
        wait_for_generation_after(pool, seen);
    }
}

static void announce_generation(thread_pool *pool) {
    atomic_fetch_add(&pool->generation, 1);
    if (atomic_load(&pool->sleepers) > 0) {
        /* Taking the mutex ensures that a worker that is about to sleep has done so. */
        rush_mutex_lock(&pool->mutex);
        rush_mutex_unlock(&pool->mutex);
        rush_condition_wake_all(&pool->wake);
    }
}

/* A forked child has none of the threads, and may have inherited a locked mutex. */
static void forget_threads(void) {
    process_threads = (thread_pool){.mutex = RUSH_MUTEX_INIT, .wake = RUSH_CONDITION_INIT};
}

static void watch_for_forks(void) {
    rush_after_fork(forget_threads);
}

#ifndef _WIN32
/* Workers must be gone before the library's code is unloaded. If a loop is running, the process is
 * exiting under another thread's feet, and the workers will end with it. */
__attribute__((destructor)) static void stop_threads(void) {
    thread_pool *pool = &process_threads;
    if (atomic_exchange(&pool->owned, true))
        return;
    atomic_store(&pool->stopping, true);
    announce_generation(pool);
    for (int i = 0; i < pool->started; i++)
        rush_thread_join(pool->workers[i]);
}
#endif

void rush_parallel_run(int threads, int64_t count, int64_t grain, rush_range_fn range, void *user) {
    static rush_once fork_watch = RUSH_ONCE_INIT;
    rush_run_once(&fork_watch, watch_for_forks);
    thread_pool *pool = &process_threads;
    if (atomic_exchange(&pool->owned, true)) {
        range(user, 0, count, 0);
        return;
    }
    const int64_t grains = rush_divide_up(count, grain);
    threads = (int)rush_min64(threads, grains);
    while (pool->started < threads - 1 &&
           rush_thread_start(&pool->workers[pool->started], run_worker, pool))
        pool->started++;

    pool->loop = (parallel_loop){range, user, count, grain, threads};
    for (int64_t i = 0, next = 0; i < threads; i++) {
        atomic_store_explicit(&pool->shares[i].next, next, memory_order_relaxed);
        next += (grains - next) / (threads - i);
        pool->shares[i].end = next;
    }
    atomic_store_explicit(&pool->resting, false, memory_order_relaxed);
    atomic_store(&pool->state, LOOP_OPEN);
    announce_generation(pool);
    work_on_loop(pool, 0);

    atomic_fetch_and(&pool->state, ~LOOP_OPEN);
    for (int64_t spins = 0; atomic_load(&pool->state) != 0; spins++) {
        if (spins < 2000)
            rush_spin_pause();
        else
            rush_thread_yield();
    }
    atomic_store(&pool->owned, false);
}

void rush_threads_rest(void) {
    atomic_store_explicit(&process_threads.resting, true, memory_order_relaxed);
}

static int usable_processors;

static void count_usable_processors(void) {
    usable_processors = (int)rush_min64(rush_processor_count(), RUSH_MAX_THREADS);
}

bool rush_default_threads(int *threads) {
    const char *setting = rush_environment("RUSHLIGHT_THREADS");
    if (setting)
        return rush_parse_count(setting, RUSH_MAX_THREADS, threads) && *threads > 0;
    static rush_once counted = RUSH_ONCE_INIT;
    rush_run_once(&counted, count_usable_processors);
    *threads = usable_processors;
    return true;
}
