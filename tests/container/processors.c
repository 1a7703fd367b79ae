/* Prints how many threads share a large operation, on a made-up machine:
 *
 *     processors ROOT [COUNT]
 *
 * The linker sends the library's calls here, so that it opens its files under ROOT, and finds COUNT
 * processors in its affinity mask. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for affinity */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include <rushlight/rushlight.h>

static int root;
static long processors;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __wrap_open(const char *path, int flags, ...) {
    return openat(root, path + 1, flags);
}

int __wrap_open64(const char *path, int flags, ...) {
    return __wrap_open(path, flags);
}

int __real_sched_getaffinity(pid_t id, size_t bytes, cpu_set_t *mask);

int __wrap_sched_getaffinity(pid_t id, size_t bytes, cpu_set_t *mask) {
    if (processors == 0)
        return __real_sched_getaffinity(id, bytes, mask);
    CPU_ZERO_S(bytes, mask);
    for (long i = 0; i < processors; i++)
        CPU_SET_S(2 * i, bytes, mask);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int main(int argc, char **argv) {
    root = argc > 1 ? openat(AT_FDCWD, argv[1], O_RDONLY) : -1;
    processors = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    rush_context *ctx;
    rush_tensor *t;
    if (root < 0 || rush_context_new("cpu", NULL, &ctx) ||
        rush_ones(ctx, RUSH_U8, 1, (int64_t[]){1 << 23}, &t))
        return 1;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return 1;
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    printf("%d\n", count);
    rush_tensor_release(t);
    rush_context_release(ctx);
    return 0;
}
