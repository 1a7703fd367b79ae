#include "cuda/libraries.h"

#include "core/platform.h"

#define RUSH_VENDOR_LIST "cuda/nvidia/driver.inc"
#define RUSH_VENDOR_TABLE rush_cuda_driver
#include "cuda/nvidia/define.h"

#define RUSH_VENDOR_LIST "cuda/nvidia/runtime.inc"
#define RUSH_VENDOR_TABLE rush_cudart
#include "cuda/nvidia/define.h"

#define RUSH_VENDOR_LIST "cuda/nvidia/nvrtc.inc"
#define RUSH_VENDOR_TABLE rush_nvrtc
#include "cuda/nvidia/define.h"

#define RUSH_VENDOR_LIST "cuda/nvidia/cublas.inc"
#define RUSH_VENDOR_TABLE rush_cublas
#include "cuda/nvidia/define.h"

#define RUSH_VENDOR_LIST "cuda/nvidia/cusolver.inc"
#define RUSH_VENDOR_TABLE rush_cusolver
#include "cuda/nvidia/define.h"

#define RUSH_VENDOR_LIST "cuda/nvidia/cufft.inc"
#define RUSH_VENDOR_TABLE rush_cufft
#include "cuda/nvidia/define.h"

#ifdef _WIN32
#define CUDA_FILE(elsewhere, windows) windows ".dll"
#define CUDA_WHEEL_FOLDER "bin"
#define CUDA_13_WHEEL_FOLDER "bin/x86_64"
#else
#define CUDA_FILE(elsewhere, windows) elsewhere
#define CUDA_WHEEL_FOLDER "lib"
#define CUDA_13_WHEEL_FOLDER "lib"
#endif

#define CUDA_TABLE_OF(table) &(table), table##_symbols, RUSH_LENGTH(table##_symbols)

static const struct cuda_library_description {
    const char *title;
    /* In CUDA 12, then 13. */
    const char *files[2];
    /* Its own folder among the wheels of CUDA 12. */
    const char *wheel;
    void *table;
    const rush_symbol *symbols;
    int symbol_count;
} cuda_libraries[RUSH_LIBRARY_END] = {
    {"CUDA driver",
     {CUDA_FILE("libcuda.so.1", "nvcuda"), CUDA_FILE("libcuda.so.1", "nvcuda")},
     NULL,
     CUDA_TABLE_OF(rush_cuda_driver)},
    {"CUDA runtime",
     {CUDA_FILE("libcudart.so.12", "cudart64_12"), CUDA_FILE("libcudart.so.13", "cudart64_13")},
     "cuda_runtime/" CUDA_WHEEL_FOLDER,
     CUDA_TABLE_OF(rush_cudart)},
    {"NVRTC",
     {CUDA_FILE("libnvrtc.so.12", "nvrtc64_120_0"), CUDA_FILE("libnvrtc.so.13", "nvrtc64_130_0")},
     "cuda_nvrtc/" CUDA_WHEEL_FOLDER,
     CUDA_TABLE_OF(rush_nvrtc)},
    {"cuBLAS",
     {CUDA_FILE("libcublas.so.12", "cublas64_12"), CUDA_FILE("libcublas.so.13", "cublas64_13")},
     "cublas/" CUDA_WHEEL_FOLDER,
     CUDA_TABLE_OF(rush_cublas)},
    {"cuSOLVER",
     {CUDA_FILE("libcusolver.so.11", "cusolver64_11"),
      CUDA_FILE("libcusolver.so.12", "cusolver64_12")},
     "cusolver/" CUDA_WHEEL_FOLDER,
     CUDA_TABLE_OF(rush_cusolver)},
    {"cuFFT",
     {CUDA_FILE("libcufft.so.11", "cufft64_11"), CUDA_FILE("libcufft.so.12", "cufft64_12")},
     "cufft/" CUDA_WHEEL_FOLDER,
     CUDA_TABLE_OF(rush_cufft)},
};

/* Where to look after the system's own search, which comes first because it finds a copy that the
 * process has open already. */
static const struct cuda_place {
    /* The environment variable that holds the start of the path, if any. */
    const char *variable;
    const char *pattern;
    /* Whether it is a folder of Python packages. */
    bool wheels;
} cuda_places[] = {
#ifdef _WIN32
    {"CUDA_HOME", "/bin/x64", false},
    {"CUDA_HOME", "/bin", false},
    {"CUDA_PATH", "/bin/x64", false},
    {"CUDA_PATH", "/bin", false},
    {"VIRTUAL_ENV", "/Lib/site-packages", true},
    {"CONDA_PREFIX", "/Library/bin", false},
    {"CONDA_PREFIX", "/Lib/site-packages", true},
#else
    {"CUDA_HOME", "/lib*", false},
    {"CUDA_PATH", "/lib*", false},
    {"VIRTUAL_ENV", "/lib/python3*/site-packages", true},
    {"CONDA_PREFIX", "/lib", false},
    {"CONDA_PREFIX", "/lib/python3*/site-packages", true},
    {NULL, "/usr/local/cuda/lib64", false},
    {NULL, "/usr/local/cuda-*/lib64", false},
    {NULL, "/opt/cuda/lib64", false},
    {"HOME", "/.local/lib/python3*/site-packages", true},
    {NULL, "/usr/local/lib/python3*/*-packages", true},
#endif
};

static rush_cuda_search cuda_searches[RUSH_LIBRARY_END];

typedef struct cuda_attempt {
    const struct cuda_library_description *library;
    const char *file;
    /* Below a folder of Python packages. */
    const char *wheel;
    rush_text path, tried;
    bool saw_a_file;
} cuda_attempt;

#ifdef _WIN32
static bool open_cuda_companion(void *user, const char *path) {
    (void)user;
    const char *reason;
    return rush_shared_library_open(path, &reason) != NULL;
}

/* A DLL cannot say where its companions are, but finds those that are open already. */
static void open_cuda_companions(const struct cuda_library_description *library, const char *path) {
    char folder[RUSH_PATH_BYTES];
    const char *end = strrchr(path, '/');
    if (!end)
        return;
    rush_text text = rush_text_over(folder, sizeof folder);
    rush_text_add(&text, "%.*s", (int)(end - path), path);
    if (library == &cuda_libraries[RUSH_LIBRARY_NVRTC])
        rush_find_path(folder, "/nvrtc-builtins64_*.dll", open_cuda_companion, NULL);
    char *wheel = strstr(folder, "/cusolver/bin");
    if (wheel) {
        *wheel = '\0';
        rush_find_path(folder, "/nvjitlink/bin/nvJitLink_*.dll", open_cuda_companion, NULL);
        rush_find_path(folder, "/cusparse/bin/cusparse64_*.dll", open_cuda_companion, NULL);
        rush_find_path(folder, "/cublas/bin/cublas64_*.dll", open_cuda_companion, NULL);
    }
}
#endif

static bool try_cuda_path(void *user, const char *path) {
    cuda_attempt *attempt = user;
    const struct cuda_library_description *library = attempt->library;
    attempt->saw_a_file = true;
#ifdef _WIN32
    open_cuda_companions(library, path);
#endif
    if (!rush_library_load(path, "", "", library->symbols, library->symbol_count, library->table,
                           &attempt->tried))
        return false;
    rush_text_add(&attempt->path, "%s", path);
    return true;
}

static bool try_cuda_folder(cuda_attempt *attempt, const char *root, const char *pattern,
                            bool wheels) {
    char rest[128];
    rush_text text = rush_text_over(rest, sizeof rest);
    if (wheels)
        rush_text_add(&text, "%s/nvidia/%s/%s", pattern, attempt->wheel, attempt->file);
    else
        rush_text_add(&text, "%s/%s", pattern, attempt->file);
    attempt->saw_a_file = false;
    if (rush_find_path(root, rest, try_cuda_path, attempt))
        return true;
    if (!attempt->saw_a_file)
        rush_text_add(&attempt->tried, "    %s%s: no such file\n", root, rest);
    return false;
}

/* So that the set comes from one installation, where that has it all. */
static bool try_beside_runtime(cuda_attempt *attempt) {
    char folder[RUSH_PATH_BYTES];
    memcpy(folder, cuda_searches[RUSH_LIBRARY_RUNTIME].path, sizeof folder);
    char *wheel = strstr(folder, "/nvidia/cuda_runtime/" CUDA_WHEEL_FOLDER "/");
    char *end = wheel ? wheel : strrchr(folder, '/');
    if (!end)
        return false;
    *end = '\0';
    return try_cuda_folder(attempt, folder, "", wheel != NULL);
}

bool rush_cuda_library_search(rush_cuda_library library, int major) {
    rush_cuda_search *search = &cuda_searches[library];
    cuda_attempt attempt = {
        .library = &cuda_libraries[library],
        .file = cuda_libraries[library].files[major == 13],
        .wheel = major == 13 ? "cu13/" CUDA_13_WHEEL_FOLDER : cuda_libraries[library].wheel,
        .path = rush_text_over(search->path, sizeof search->path),
        .tried = {search->tried, sizeof search->tried, strlen(search->tried)},
    };
    const char *only = rush_environment("RUSHLIGHT_CUDA_PATH");
    if (only)
        return try_cuda_folder(&attempt, only, "", false);
    if (try_beside_runtime(&attempt) || try_cuda_path(&attempt, attempt.file))
        return true;
    /* A toolkit's own libcuda is a stub. */
    if (library == RUSH_LIBRARY_DRIVER)
        return false;
    for (int i = 0; i < RUSH_LENGTH(cuda_places); i++) {
        const struct cuda_place *place = &cuda_places[i];
        const char *root = place->variable ? rush_environment(place->variable) : "";
        if (root && try_cuda_folder(&attempt, root, place->pattern, place->wheels))
            return true;
    }
    return false;
}

const char *rush_cuda_library_title(rush_cuda_library library) {
    return cuda_libraries[library].title;
}

const rush_cuda_search *rush_cuda_search_result(rush_cuda_library library) {
    return &cuda_searches[library];
}
