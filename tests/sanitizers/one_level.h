/* Comes before each source of an instrumented build, and gives every SIMD level the kernels of
 * SANITIZED_LEVEL, such as _avx2. The compiler then drops the others, which saves minutes. */
#include "cpu/simd/level.h"

#undef RUSH_SIMD_VARIANTS
#define RUSH_SIMD_VARIANTS(name)                                                                   \
    { [0 ... RUSH_SIMD_LEVELS - 1] = RUSH_JOIN(name, SANITIZED_LEVEL) }
