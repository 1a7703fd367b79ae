/* Forking a process whose threads, ours or those of OpenBLAS, are started or at work. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fork */
#include <sys/wait.h>

#include "threads.h"

#ifdef __linux__
/* Large enough that OpenBLAS takes the factorization, and shares it among its threads. */
enum { BLAS_SIDE = 1600, CHILD_SECONDS = 120 };

typedef struct workload {
    bool (*is_right)(rush_context *, const rush_tensor *);
    const rush_tensor *input;
    /* Of a context, and the fewest that a process has after the work. */
    int32_t context_threads, process_threads;
    atomic_bool stopping;
    atomic_int begun, wrong;
} workload;

static rush_context *open_for(const workload *work) {
    return open_with("cpu", (rush_context_options){.threads = work->context_threads});
}

/* A pool that still counted its parent's workers would give the right values, but on one thread. */
static bool child_works(rush_context *ctx, const workload *work, int generations) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        _exit(!work->is_right(ctx, work->input) || list_threads().count < work->process_threads ||
              (generations > 1 && !child_works(ctx, work, generations - 1)));
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void *keep_working(void *argument) {
    workload *work = argument;
    rush_context *ctx = open_for(work);
    while (!work->stopping) {
        work->begun++;
        work->wrong += !work->is_right(ctx, work->input);
    }
    close_empty(ctx);
    return NULL;
}

static void fork_at_rest_and_at_work(workload *work, int forks) {
    rush_context *ctx = open_for(work);
    cr_assert(work->is_right(ctx, work->input));
    cr_assert(child_works(ctx, work, 2));
    const pthread_t other = start_thread(keep_working, work);
    for (int i = 0; i < forks; i++) {
        /* The other thread has outlived the last fork, and is met at another point of its call. */
        for (const int begun = work->begun; work->begun == begun;)
            usleep(100);
        usleep((useconds_t)(i * i * 200));
        cr_assert(child_works(ctx, work, 1));
    }
    work->stopping = true;
    pthread_join(other, NULL);
    cr_assert_eq(work->wrong, 0);
    cr_assert(work->is_right(ctx, work->input));
    close_empty(ctx);
}

Test(fork, parent_and_child_go_on_with_the_pool, .timeout = 300) {
    rush_context *ctx = open_with("cpu", (rush_context_options){0});
    rush_tensor *matrix = new_counting_matrix(ctx);
    fork_at_rest_and_at_work(&(workload){transposes_rightly, matrix, 4, .process_threads = 4}, 20);
    rush_tensor_release(matrix);
    close_empty(ctx);
}

/* Element (i, j) of the input is min(i, j) + 1, so both of its factors hold only ones. */
static bool factors_rightly(rush_context *ctx, const rush_tensor *a) {
    rush_tensor *lu;
    bool right = rush_lu(ctx, a, &lu, NULL, NULL) == RUSH_OK;
    const float *values = rush_tensor_data(lu);
    for (int i = 0; i < BLAS_SIDE * BLAS_SIDE && right; i++)
        right = values[i] == 1;
    rush_tensor_release(lu);
    return right;
}

Test(fork, parent_and_child_go_on_with_openblas, .timeout = 300) {
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    char report[8192];
    rush_system_report(report, sizeof report, NULL);
    if (!strstr(report, "; threads: 2"))
        cr_skip_test("there is no OpenBLAS with two threads");
    rush_context *ctx = open_with("cpu", (rush_context_options){.threads = 1});
    rush_tensor *a;
    OK(rush_zeros(ctx, RUSH_F32, SHAPE(BLAS_SIDE, BLAS_SIDE), &a));
    float *values = rush_tensor_data(a);
    for (int row = 0; row < BLAS_SIDE; row++)
        for (int column = 0; column < BLAS_SIDE; column++)
            values[row * BLAS_SIDE + column] = (float)(row < column ? row : column) + 1;
    /* With one thread of ours, a child's second shows that it has used OpenBLAS. */
    fork_at_rest_and_at_work(&(workload){factors_rightly, a, 1, .process_threads = 2}, 6);
    rush_tensor_release(a);
    close_empty(ctx);
}
#endif
