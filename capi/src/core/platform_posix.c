/* core/platform.h on Linux, macOS and their kin. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#endif
#include "core/platform.h"

#include "core/fork.h"

#ifndef _WIN32

#include <fcntl.h>
#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void rush_mutex_lock(rush_mutex *mutex) {
    pthread_mutex_lock(mutex);
}
void rush_mutex_unlock(rush_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}
void rush_condition_wait(rush_condition *condition, rush_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}
void rush_condition_wake_all(rush_condition *condition) {
    pthread_cond_broadcast(condition);
}
void rush_run_once(rush_once *once, void (*function)(void)) {
    pthread_once(once, function);
}

/* Lets a new thread run on the main thread's processors too, which rush_processor_count counts. */
static void widen_affinity(rush_thread thread) {
#if defined(__linux__) && !defined(__ANDROID__)
    cpu_set_t own, allowed;
    if (sched_getaffinity(0, sizeof own, &own) != 0 ||
        sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0)
        return;
    CPU_OR(&allowed, &allowed, &own);
    if (!CPU_EQUAL(&allowed, &own))
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
#else
    (void)thread;
#endif
}

/* The thread will serve every caller, so it must not inherit this one's rounding mode, flushing of
 * subnormals, floating-point traps or pinning. */
bool rush_thread_start(rush_thread *thread, void *(*function)(void *), void *argument) {
    sigset_t all, previous;
    fenv_t arithmetic;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    fegetenv(&arithmetic);
    fesetenv(FE_DFL_ENV);
    const bool started = pthread_create(thread, NULL, function, argument) == 0;
    fesetenv(&arithmetic);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started)
        widen_affinity(*thread);
    return started;
}

void rush_thread_join(rush_thread thread) {
    pthread_join(thread, NULL);
}
void rush_thread_yield(void) {
    sched_yield();
}
void rush_after_fork(void (*function)(void)) {
    pthread_atfork(NULL, NULL, function);
}
void rush_around_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    pthread_atfork(before, in_parent, in_child);
}

void rush_spinlock_wait(rush_spinlock *lock) {
    for (int spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++) {
        if (spins < 64) {
            rush_spin_pause();
        } else {
            /* Sleep, because yielding would starve a holder of lower priority. */
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
            spins = 0;
        }
    }
}

#ifdef __linux__
#define CGROUP_PATH_BYTES 1024

/* Reads the start of `folder`/`name` as text, which is empty if there is no such file. */
static void read_small_file(const char *folder, const char *name, char *text, size_t capacity) {
    char path[CGROUP_PATH_BYTES + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* A quota of "max" or -1, or no file, parses as no limit. */
static int64_t within_quota(int64_t processors, const char *folder, int version) {
    char text[64], *rest;
    read_small_file(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", text, sizeof text);
    const int64_t quota = strtoll(text, &rest, 10);
    if (version == 1)
        read_small_file(folder, "cpu.cfs_period_us", rest = text, sizeof text);
    const int64_t period = strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? rush_min64(processors, rush_divide_up(quota, period))
                                   : processors;
}

/* The process's group and each group above it can set a quota. A container may have its own group
 * mounted as the root, and none of the folders that the name suggests. */
static int64_t within_group(int64_t processors, const char *groups, int version) {
    /* Each line is "number:controllers:group". Version 2 lists no controllers. */
    static const char marks[][6] = {":cpu:", ":cpu,", ",cpu:", ",cpu,"};
    const char *line = version == 2 ? strstr(groups, "::/") : NULL;
    for (int i = 0; version == 1 && !line && i < RUSH_LENGTH(marks); i++)
        line = strstr(groups, marks[i]);
    const char *group = line ? line + strcspn(line, "/\n") : "";

    const char *root = version == 1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup";
    char folder[CGROUP_PATH_BYTES];
    snprintf(folder, sizeof folder, "%s%.*s", root, (int)strcspn(group, "\n"), group);
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0')
        processors = within_quota(processors, folder, version);
    return processors;
}

static int64_t within_cgroup_limits(int64_t processors) {
    char groups[4096];
    read_small_file("/proc/self", "cgroup", groups, sizeof groups);
    return within_group(within_group(processors, groups, 1), groups, 2);
}
#endif

int rush_processor_count(void) {
    int64_t count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    /* The main thread's mask: the calling thread may be pinned more narrowly. */
    cpu_set_t allowed;
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
    count = within_cgroup_limits(count);
#endif
    return (int)rush_max64(count, 1);
}

int64_t rush_monotonic_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

const char *rush_environment(const char *name) {
#ifdef __GLIBC__
    /* Some variables name libraries to load, which a set-user-ID program must not obey. */
    const char *value = secure_getenv(name);
#else
    const char *value = getuid() == geteuid() && getgid() == getegid() ? getenv(name) : NULL;
#endif
    return value && *value ? value : NULL;
}

void *rush_system_allocate(void *user, size_t bytes, size_t alignment) {
    (void)user;
    void *memory;
    if (posix_memalign(&memory, alignment, bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    /* Page faults on fresh memory cost more than most operations on it. */
    if (bytes >= (size_t)4 << 20) {
        const size_t to_page = -(uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise((char *)memory + to_page, bytes - to_page, MADV_HUGEPAGE);
    }
#endif
    return memory;
}

void rush_system_deallocate(void *user, void *memory, size_t bytes) {
    (void)user;
    (void)bytes;
    free(memory);
}

#endif
