/* The operating system's services. Nothing else in the library includes its headers. */
#ifndef RUSH_CORE_PLATFORM_H
#define RUSH_CORE_PLATFORM_H

#include <stdatomic.h>

#include "core/common.h"

#ifdef _WIN32
/* An SRWLOCK, a CONDITION_VARIABLE or an INIT_ONCE, without the macros of <windows.h>. */
typedef struct rush_windows_lock {
    void *state;
} rush_mutex, rush_condition, rush_once;
typedef struct rush_thread {
    void *(*function)(void *);
    void *argument;
} rush_thread;
/* clang-format off */
#define RUSH_MUTEX_INIT {NULL}
#define RUSH_CONDITION_INIT {NULL}
#define RUSH_ONCE_INIT {NULL}
/* clang-format on */
#else
#include <pthread.h>

typedef pthread_mutex_t rush_mutex;
typedef pthread_cond_t rush_condition;
typedef pthread_once_t rush_once;
typedef pthread_t rush_thread;
#define RUSH_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define RUSH_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define RUSH_ONCE_INIT PTHREAD_ONCE_INIT
#endif

void rush_mutex_lock(rush_mutex *mutex);
void rush_mutex_unlock(rush_mutex *mutex);
void rush_condition_wait(rush_condition *condition, rush_mutex *mutex);
void rush_condition_wake_all(rush_condition *condition);
void rush_run_once(rush_once *once, void (*function)(void));

/* The thread starts with all signals blocked, so that the host's handlers never run on it.
 * `thread` must outlive it. Windows cannot wait for a thread while it unloads a DLL, so there this
 * pins the library, and nothing is joined. */
bool rush_thread_start(rush_thread *thread, void *(*function)(void *), void *argument);
#ifndef _WIN32
void rush_thread_join(rush_thread thread);
#endif
void rush_thread_yield(void);

/* `function` runs in the child of every later fork. */
void rush_after_fork(void (*function)(void));

/* The processors that this process may use, within its affinity mask and container quota. */
int rush_processor_count(void);

int64_t rush_monotonic_nanoseconds(void);

/* The variable's value, in UTF-8 on Windows; NULL if it is unset or empty. */
const char *rush_environment(const char *name);

/* The default rush_allocate_fn and rush_deallocate_fn. */
void *rush_system_allocate(void *user, size_t bytes, size_t alignment);
void rush_system_deallocate(void *user, void *memory, size_t bytes);

/* Opens a shared library by name or path. On failure gives NULL, and points `reason` to text that
 * is valid until this thread opens another. */
void *rush_shared_library_open(const char *name, const char **reason);
void *rush_shared_library_symbol(void *library, const char *name);
void rush_shared_library_close(void *library);

/* Keeps the library that holds `address` in memory for good. */
void rush_shared_library_pin(const void *address);

/* False for a bare name, which the system would search for. */
bool rush_path_has_folder(const char *path);

/* Tells the processor that this is a spin loop. */
static inline void rush_spin_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* A lock for a few instructions, at half the cost of a mutex. Zero is unlocked. */
typedef atomic_bool rush_spinlock;

void rush_spinlock_wait(rush_spinlock *lock);

static inline void rush_spinlock_lock(rush_spinlock *lock) {
    while (RUSH_UNLIKELY(atomic_exchange_explicit(lock, true, memory_order_acquire)))
        rush_spinlock_wait(lock);
}

static inline void rush_spinlock_unlock(rush_spinlock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
