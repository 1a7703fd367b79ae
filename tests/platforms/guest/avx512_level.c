/* Takes the place of cpu/simd/level.c in the build with avx512.h. */
#include "cpu/simd/level.h"

int rush_simd_best(void) {
    return RUSH_SIMD_LEVELS - 1;
}

bool rush_simd_choose(int *level) {
    *level = rush_simd_best();
    return true;
}

const char *rush_simd_name(int level) {
    (void)level;
    return "avx512";
}
