/* core/platform.h on Win32 itself, so that the library needs no DLL of a compiler's. */
#include "core/platform.h"

#include "core/fork.h"

#ifdef _WIN32

#include <malloc.h>
#include <process.h>

#include "core/win32.h"

void rush_mutex_lock(rush_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}
void rush_mutex_unlock(rush_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}
void rush_condition_wait(rush_condition *condition, rush_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}
void rush_condition_wake_all(rush_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void rush_run_once(rush_once *once, void (*function)(void)) {
    BOOL pending = FALSE;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &pending, NULL) && pending) {
        function();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

static unsigned __stdcall enter_thread(void *started) {
    const rush_thread *thread = started;
    thread->function(thread->argument);
    return 0;
}

/* A new thread has the default arithmetic, and the processors of the whole process. */
bool rush_thread_start(rush_thread *thread, void *(*function)(void *), void *argument) {
    static const char inside_this_library;
    rush_shared_library_pin(&inside_this_library);
    *thread = (rush_thread){function, argument};
    const uintptr_t handle = _beginthreadex(NULL, 1U << 20, enter_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (handle)
        CloseHandle((HANDLE)handle);
    return handle != 0;
}

void rush_thread_yield(void) {
    SwitchToThread();
}
void rush_after_fork(void (*function)(void)) {
    (void)function;
}
void rush_around_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before;
    (void)in_parent;
    (void)in_child;
}

void rush_spinlock_wait(rush_spinlock *lock) {
    for (int spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++) {
        if (spins < 64) {
            rush_spin_pause();
        } else if (spins < 128) {
            SwitchToThread();
        } else {
            /* The last resort, since the shortest sleep can take 15 ms. */
            Sleep(1);
            spins = 0;
        }
    }
}

int rush_processor_count(void) {
    /* The mask is empty if the process has threads in several groups of 64 processors. */
    DWORD_PTR allowed, present;
    int count = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present))
        for (; allowed; allowed &= allowed - 1)
            count++;
    return count ? count : (int)rush_max64(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

int64_t rush_monotonic_nanoseconds(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    const int64_t ticks = now.QuadPart, second = frequency.QuadPart;
    return ticks / second * 1000000000 + ticks % second * 1000000000 / second;
}

/* Callers do not free a value, so each distinct one is kept for good. */
static const char *keep_setting(const char *text) {
    static struct kept_setting {
        struct kept_setting *next;
        char text[];
    } * settings;
    static rush_mutex mutex = RUSH_MUTEX_INIT;
    rush_mutex_lock(&mutex);
    struct kept_setting *kept = settings;
    while (kept && strcmp(kept->text, text) != 0)
        kept = kept->next;
    const size_t bytes = strlen(text) + 1;
    if (!kept && (kept = rush_system_allocate(NULL, sizeof *kept + bytes, 16))) {
        memcpy(kept->text, text, bytes);
        kept->next = settings;
        settings = kept;
    }
    rush_mutex_unlock(&mutex);
    return kept ? kept->text : NULL;
}

/* Not getenv(), which gives the local code page, and misses what Rust or Go has set. */
const char *rush_environment(const char *name) {
    wchar_t wide_name[64], value[RUSH_PATH_BYTES];
    char text[3 * RUSH_PATH_BYTES];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, RUSH_LENGTH(wide_name)))
        return NULL;
    const DWORD length = GetEnvironmentVariableW(wide_name, value, RUSH_PATH_BYTES);
    if (length == 0)
        return NULL;
    /* No number, and no path, so the setting fails and is not just ignored. */
    if (length >= RUSH_PATH_BYTES)
        return "<too long>";
    WideCharToMultiByte(CP_UTF8, 0, value, -1, text, sizeof text, NULL, NULL);
    return keep_setting(text);
}

void *rush_system_allocate(void *user, size_t bytes, size_t alignment) {
    (void)user;
    return _aligned_malloc(bytes, alignment);
}

void rush_system_deallocate(void *user, void *memory, size_t bytes) {
    (void)user;
    (void)bytes;
    _aligned_free(memory);
}

#endif
