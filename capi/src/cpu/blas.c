#include "cpu/blas.h"

#include <rushlight/system.h>

#include "core/fork.h"
#include "core/loader.h"
#include "core/platform.h"
#include "core/threads.h"
#include "cpu/simd/level.h"

/* Every build has at least 50 buffers, and a caller can hold two. */
#define MOST_BLAS_CALLERS 16

/* CBLAS takes real scalars by value and complex ones by address. */
#define CBLAS_GEMM(name, scalar)                                                                   \
    void (*(name))(int, int, int, rush_blas_int, rush_blas_int, rush_blas_int, scalar,             \
                   const void *, rush_blas_int, const void *, rush_blas_int, scalar, void *,       \
                   rush_blas_int)
#define CBLAS_TRSM(name, scalar)                                                                   \
    void (*(name))(int, int, int, int, int, rush_blas_int, rush_blas_int, scalar, const void *,    \
                   rush_blas_int, void *, rush_blas_int)
#define CBLAS_HERK(name, real)                                                                     \
    void (*(name))(int, int, int, rush_blas_int, rush_blas_int, real, const void *, rush_blas_int, \
                   real, void *, rush_blas_int)

struct rush_blas {
    const char *(*get_config)(void);
    const char *(*get_corename)(void);
    int (*get_num_threads)(void);
    int (*get_parallel)(void);
    CBLAS_GEMM(sgemm, float);
    CBLAS_GEMM(dgemm, double);
    CBLAS_GEMM(cgemm, const rush_c64 *);
    CBLAS_GEMM(zgemm, const rush_c128 *);
    CBLAS_TRSM(strsm, float);
    CBLAS_TRSM(dtrsm, double);
    CBLAS_TRSM(ctrsm, const rush_c64 *);
    CBLAS_TRSM(ztrsm, const rush_c128 *);
    CBLAS_HERK(ssyrk, float);
    CBLAS_HERK(dsyrk, double);
    CBLAS_HERK(cherk, float);
    CBLAS_HERK(zherk, double);
    rush_lapack lapack[4];

    int vector_bytes;
    int most_callers;
    char path[256];
    char config[256];
};

/* clang-format off */
#define BLAS_SYMBOL(name, field) {name, offsetof(rush_blas, field), false}
#define CBLAS_SYMBOLS(s, d, c, z) \
    BLAS_SYMBOL("cblas_" #s, s), BLAS_SYMBOL("cblas_" #d, d), \
    BLAS_SYMBOL("cblas_" #c, c), BLAS_SYMBOL("cblas_" #z, z)
#define LAPACK_SYMBOLS(real_name, name) \
    BLAS_SYMBOL("s" #real_name "_", lapack[0].name), BLAS_SYMBOL("d" #real_name "_", lapack[1].name), \
    BLAS_SYMBOL("c" #name "_", lapack[2].name), BLAS_SYMBOL("z" #name "_", lapack[3].name)
/* clang-format on */

static const rush_symbol blas_symbols[] = {
    BLAS_SYMBOL("openblas_get_config", get_config),
    BLAS_SYMBOL("openblas_get_corename", get_corename),
    BLAS_SYMBOL("openblas_get_num_threads", get_num_threads),
    BLAS_SYMBOL("openblas_get_parallel", get_parallel),
    CBLAS_SYMBOLS(sgemm, dgemm, cgemm, zgemm),
    CBLAS_SYMBOLS(strsm, dtrsm, ctrsm, ztrsm),
    CBLAS_SYMBOLS(ssyrk, dsyrk, cherk, zherk),
    LAPACK_SYMBOLS(gesdd, gesdd),
    LAPACK_SYMBOLS(gesvd, gesvd),
    LAPACK_SYMBOLS(syevd, heevd),
    LAPACK_SYMBOLS(syev, heev),
    LAPACK_SYMBOLS(geqrf, geqrf),
    LAPACK_SYMBOLS(geqrt, geqrt),
    LAPACK_SYMBOLS(orgqr, ungqr),
    LAPACK_SYMBOLS(ormqr, unmqr),
    LAPACK_SYMBOLS(getrf, getrf),
    LAPACK_SYMBOLS(potrf, potrf),
};

static const char *const usual_blas_paths[] = {
#if defined(__APPLE__)
    "libopenblas.0.dylib",
    "/opt/homebrew/opt/openblas/lib/libopenblas.0.dylib",
    "/usr/local/opt/openblas/lib/libopenblas.0.dylib",
    "/opt/local/lib/libopenblas.dylib",
#elif defined(_WIN32)
    "libopenblas.dll",
    "openblas.dll",
#else
    /* Fedora's threaded build; there the usual name is the serial one. */
    "libopenblasp.so.0",
    "libopenblas.so.0",
#endif
};

static rush_blas process_blas;
static bool blas_is_open, blas_is_disabled;
static char blas_attempts[1024];

static struct blas_gate {
    rush_mutex mutex;
    rush_condition room;
    int inside, forks;
} blas_gate = {.mutex = RUSH_MUTEX_INIT, .room = RUSH_CONDITION_INIT};

/* OpenBLAS ends its threads before a fork, which hangs a call that is using them, and the child
 * would inherit that call's locks. So a fork waits for the calls inside, and new ones for it. */
static void close_blas_gate(void) {
    rush_mutex_lock(&blas_gate.mutex);
    blas_gate.forks++;
    while (blas_gate.inside > 0)
        rush_condition_wait(&blas_gate.room, &blas_gate.mutex);
    rush_mutex_unlock(&blas_gate.mutex);
}

static void reopen_blas_gate(void) {
    rush_mutex_lock(&blas_gate.mutex);
    blas_gate.forks--;
    rush_mutex_unlock(&blas_gate.mutex);
    rush_condition_wake_all(&blas_gate.room);
}

/* The threads that were waiting do not exist in a forked child. */
static void renew_blas_gate(void) {
    blas_gate = (struct blas_gate){.mutex = RUSH_MUTEX_INIT, .room = RUSH_CONDITION_INIT};
}

static int vector_bytes_of_core(const char *core) {
#ifdef RUSH_SIMD_X86
    /* Builds for one processor spell its name in capitals. */
    char name[32] = {0};
    for (int i = 0; core[i] && i < RUSH_LENGTH(name) - 1; i++)
        name[i] = (char)(core[i] >= 'A' && core[i] <= 'Z' ? core[i] - 'A' + 'a' : core[i]);
    if (strstr(name, "skylakex") || strstr(name, "cooperlake") || strstr(name, "rapids"))
        return 64;
    /* Older cores with AVX lack its fused multiply-add, and count as narrow. */
    if (strstr(name, "haswell") || strstr(name, "zen"))
        return 32;
#else
    (void)core;
#endif
    return 16;
}

static bool try_blas_at(const char *path, const char *prefix, rush_text *tried) {
    rush_blas *blas = &process_blas;
    if (!rush_library_load(path, prefix, "", blas_symbols, RUSH_LENGTH(blas_symbols), blas, tried))
        return false;
    const char *config = blas->get_config();
    if (strstr(config, "USE64BITINT")) {
        rush_text_add(tried, "    %s: takes 64-bit integers; a 32-bit build is needed\n", path);
        return false;
    }
    rush_text text = rush_text_over(blas->config, sizeof blas->config);
    rush_text_add(&text, "%s", config);
    text = rush_text_over(blas->path, sizeof blas->path);
    rush_text_add(&text, "%s", path);
    blas->vector_bytes = vector_bytes_of_core(blas->get_corename());
    /* Only the pthreads build is always safe for concurrent callers. */
    blas->most_callers = blas->get_parallel() == 1 ? MOST_BLAS_CALLERS : 1;
    rush_around_fork(close_blas_gate, reopen_blas_gate, renew_blas_gate);
    return true;
}

static bool find_blas(rush_text *tried) {
    const char *setting = rush_environment("RUSHLIGHT_BLAS");
    if (setting) {
        blas_is_disabled = strcmp(setting, "none") == 0;
        /* The build that SciPy's wheels carry has a prefix on every symbol. */
        const char *prefix = strstr(setting, "libscipy_openblas") ? "scipy_" : "";
        return !blas_is_disabled && try_blas_at(setting, prefix, tried);
    }
    for (int i = 0; i < RUSH_LENGTH(usual_blas_paths); i++)
        if (try_blas_at(usual_blas_paths[i], "", tried))
            return true;

    const char *conda = rush_environment("CONDA_PREFIX");
    if (!conda)
        return false;
    char path[512];
    rush_text text = rush_text_over(path, sizeof path);
#ifdef __APPLE__
    rush_text_add(&text, "%s/lib/libopenblas.0.dylib", conda);
#elif defined(_WIN32)
    rush_text_add(&text, "%s/Library/bin/openblas.dll", conda);
#else
    rush_text_add(&text, "%s/lib/libopenblas.so.0", conda);
#endif
    return text.length < sizeof path && try_blas_at(path, "", tried);
}

static void open_blas(void) {
    rush_text tried = rush_text_over(blas_attempts, sizeof blas_attempts);
    blas_is_open = find_blas(&tried);
}

const rush_blas *rush_blas_get(void) {
    static rush_once opened = RUSH_ONCE_INIT;
    rush_run_once(&opened, open_blas);
    return blas_is_open ? &process_blas : NULL;
}

const rush_lapack *rush_lapack_for(const rush_blas *blas, rush_dtype dtype) {
    return &blas->lapack[rush_linalg_index(dtype)];
}

void rush_blas_enter(void) {
    rush_threads_rest();
    rush_mutex_lock(&blas_gate.mutex);
    while (blas_gate.inside >= process_blas.most_callers || blas_gate.forks > 0)
        rush_condition_wait(&blas_gate.room, &blas_gate.mutex);
    blas_gate.inside++;
    rush_mutex_unlock(&blas_gate.mutex);
}

void rush_blas_leave(void) {
    rush_mutex_lock(&blas_gate.mutex);
    blas_gate.inside--;
    rush_mutex_unlock(&blas_gate.mutex);
    rush_condition_wake_all(&blas_gate.room);
}

int rush_blas_threads(const rush_blas *blas) {
    return blas->get_num_threads();
}

int rush_blas_vector_bytes(const rush_blas *blas) {
    return blas->vector_bytes;
}

void rush_blas_gemm(const rush_blas *blas, rush_dtype dtype, int layout, int a_operation,
                    int b_operation, int64_t m, int64_t n, int64_t k, rush_c128 alpha,
                    const void *a, int64_t lda, const void *b, int64_t ldb, rush_c128 beta, void *c,
                    int64_t ldc) {
#define CALL(routine, alpha, beta)                                                                 \
    blas->routine(layout, a_operation, b_operation, (rush_blas_int)m, (rush_blas_int)n,            \
                  (rush_blas_int)k, alpha, a, (rush_blas_int)lda, b, (rush_blas_int)ldb, beta, c,  \
                  (rush_blas_int)ldc)
    const rush_c64 short_alpha = {(float)alpha.re, (float)alpha.im};
    const rush_c64 short_beta = {(float)beta.re, (float)beta.im};
    if (dtype == RUSH_F32)
        CALL(sgemm, short_alpha.re, short_beta.re);
    else if (dtype == RUSH_F64)
        CALL(dgemm, alpha.re, beta.re);
    else if (dtype == RUSH_C64)
        CALL(cgemm, &short_alpha, &short_beta);
    else
        CALL(zgemm, &alpha, &beta);
#undef CALL
}

void rush_blas_trsm(const rush_blas *blas, rush_dtype dtype, int layout, int side, int triangle,
                    int operation, int diagonal, int64_t m, int64_t n, double alpha, const void *a,
                    int64_t lda, void *b, int64_t ldb) {
#define CALL(routine, alpha)                                                                       \
    blas->routine(layout, side, triangle, operation, diagonal, (rush_blas_int)m, (rush_blas_int)n, \
                  alpha, a, (rush_blas_int)lda, b, (rush_blas_int)ldb)
    if (dtype == RUSH_F32)
        CALL(strsm, (float)alpha);
    else if (dtype == RUSH_F64)
        CALL(dtrsm, alpha);
    else if (dtype == RUSH_C64)
        CALL(ctrsm, (&(rush_c64){(float)alpha, 0}));
    else
        CALL(ztrsm, (&(rush_c128){alpha, 0}));
#undef CALL
}

void rush_blas_herk(const rush_blas *blas, rush_dtype dtype, int layout, int triangle,
                    int operation, int64_t n, int64_t k, double alpha, const void *a, int64_t lda,
                    double beta, void *c, int64_t ldc) {
#define CALL(routine, real)                                                                        \
    (routine)(layout, triangle, operation, (rush_blas_int)n, (rush_blas_int)k, (real)alpha, a,     \
              (rush_blas_int)lda, (real)beta, c, (rush_blas_int)ldc)
    if (rush_dtype_real(dtype) == RUSH_F32)
        CALL(dtype == RUSH_F32 ? blas->ssyrk : blas->cherk, float);
    else
        CALL(dtype == RUSH_F64 ? blas->dsyrk : blas->zherk, double);
#undef CALL
}

const char *rush_blas_name(void) {
    const rush_blas *blas = rush_blas_get();
    return blas ? blas->config : "none";
}

void rush_blas_report(rush_text *report) {
    const rush_blas *blas = rush_blas_get();
    if (blas) {
        rush_text_add(report, "BLAS: %s\n    %s\n    kernels for %s; threads: %d\n", blas->path,
                      blas->config, blas->get_corename(), blas->get_num_threads());
        return;
    }
    rush_text_add(report, "BLAS: none (%s); only speed is lost, mostly in large factorizations\n%s",
                  blas_is_disabled ? "RUSHLIGHT_BLAS" : "no usable OpenBLAS", blas_attempts);
}
