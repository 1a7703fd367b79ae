/* Comes before each source in the build for ThreadSanitizer, and sends its loops to spread.c. */
#define rush_parallel_run spread_loop
#include "core/threads.h"
#undef rush_parallel_run

void spread_from(const char *file, int line);

#define rush_parallel_for(...) (spread_from(__FILE__, __LINE__), rush_parallel_for(__VA_ARGS__))
#define rush_parallel_run(...) (spread_from(__FILE__, __LINE__), spread_loop(__VA_ARGS__))
