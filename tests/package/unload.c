/* Loads the library, starts its threads and unloads it, again and again, as a plugin host does.
 *
 *     unload LIBRARY ROUNDS [blas]
 *
 * Each round prints the threads that the process has before and after the unloading. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier): for nanosleep */
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <rushlight/rushlight.h>

#define LOADED(function) ((__typeof__(&(function)))dlsym(library, #function))
#define CHECK(condition) check(condition, #condition)

enum { THREADS = 4, COUNT = 1 << 20 };

static void check(int holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "This does not hold: %s\n", what);
    exit(1);
}

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks != NULL);
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

static void compute(void *library) {
    const rush_context_options options = {.size = sizeof options, .threads = THREADS};
    rush_context *ctx;
    rush_tensor *t, *sum;
    CHECK(LOADED(rush_context_new)("cpu", &options, &ctx) == RUSH_OK);
    CHECK(LOADED(rush_ones)(ctx, RUSH_F32, 1, (int64_t[]){COUNT}, &t) == RUSH_OK);
    CHECK(LOADED(rush_sum)(ctx, t, 0, NULL, 0, &sum) == RUSH_OK);
    CHECK(*(float *)LOADED(rush_tensor_data)(sum) == COUNT);
    LOADED(rush_context_release)(ctx);
    LOADED(rush_tensor_release)(t);
    LOADED(rush_tensor_release)(sum);
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    for (long round = 0; round < strtol(argv[2], NULL, 10); round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        CHECK(library != NULL);
        if (argc > 3)
            CHECK(LOADED(rush_blas_name)() != NULL);
        compute(library);
        const int started = count_threads();
        /* The workers are asleep in some rounds, and still spinning in others. */
        if (round % 2)
            pause_briefly();
        CHECK(dlclose(library) == 0 && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
        /* A thread stays listed for a moment after it is joined. */
        for (int waits = 0; waits < 5000 && count_threads() > started - (THREADS - 1); waits++)
            pause_briefly();
        printf("%d %d\n", started, count_threads());
    }
    /* A handler that had outlived the library would crash this. */
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
