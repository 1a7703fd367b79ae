/* Counts the library's requests for host memory, and refuses the chosen ones. It is both an
 * allocator hook and, when loaded with RTLD_DEEPBIND before the library, that library's
 * posix_memalign, so it also sees what passes the hook by. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

/* Requests from number `refuse_from` to before `refuse_to` fail. */
long requests, refuse_from, refuse_to;
/* Of those requests, the ones that did not come through the hook. */
long bypasses;
long live_hooked_bytes, live_system_blocks;

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void __libc_free(void *memory);

static void *take(size_t bytes, size_t alignment) {
    const long number = requests++;
    void *memory = number >= refuse_from && number < refuse_to ? NULL : memalign(alignment, bytes);
    /* NaN in every floating-point type. */
    return memory ? memset(memory, 0xff, bytes) : NULL;
}

void *hook_allocate(void *user, size_t bytes, size_t alignment) {
    (void)user;
    void *memory = take(bytes, alignment);
    live_hooked_bytes += memory ? (long)bytes : 0;
    return memory;
}

void hook_deallocate(void *user, void *memory, size_t bytes) {
    (void)user;
    live_hooked_bytes -= (long)bytes;
    __libc_free(memset(memory, 0xdd, bytes));
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    bypasses++;
    *memory = take(bytes, alignment);
    live_system_blocks += *memory != NULL;
    return *memory ? 0 : ENOMEM;
}

void free(void *memory) {
    live_system_blocks -= memory != NULL;
    __libc_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
