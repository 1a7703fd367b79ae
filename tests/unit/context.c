/* Making contexts, and the library's names and version. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier): for setenv */
#include <stdio.h>

#include "support.h"

static void expect_refusal(const char *device, rush_context_options options, rush_status status,
                           const char *words) {
    char reason[1024] = "";
    options.size = sizeof options;
    options.error = reason;
    options.error_capacity = sizeof reason;
    rush_context *ctx = (rush_context *)reason;
    cr_assert_eq(rush_context_new(device, &options, &ctx), status, "%s", reason);
    cr_assert_null(ctx);
    cr_assert(strstr(reason, words), "%s", reason);
}

Test(context, names_and_version) {
    cr_assert_str_eq(rush_status_name(RUSH_OK), "RUSH_OK");
    cr_assert_str_eq(rush_status_name(RUSH_ERR_NOT_FINITE), "RUSH_ERR_NOT_FINITE");
    cr_assert_str_eq(rush_status_name(-1), "unknown status");
    cr_assert_str_eq(rush_status_name(INT32_MAX), "unknown status");
    cr_assert_str_eq(rush_dtype_name(RUSH_BF16), "bf16");
    cr_assert_eq(rush_dtype_size(RUSH_C128), 16);
    cr_assert_eq(rush_dtype_size(0) + rush_dtype_size(99) + rush_dtype_size(-1), 0);
    char expected[32];
    const int version = rush_version();
    snprintf(expected, sizeof expected, "%d.%d.%d", version / 1000000, version / 1000 % 1000,
             version % 1000);
    cr_assert_str_eq(rush_version_string(), expected);
}

Test(context, bad_arguments_are_named) {
    const char *const names[] = {
        "", "gpu", "CPU", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        expect_refusal(names[i], (rush_context_options){0}, RUSH_ERR_ARGUMENT, "is not \"cpu\"");
    expect_refusal(NULL, (rush_context_options){0}, RUSH_ERR_ARGUMENT, "device is NULL");
    expect_refusal("cpu", (rush_context_options){.threads = -1}, RUSH_ERR_ARGUMENT, "threads");
    expect_refusal("cpu", (rush_context_options){.adopt_stream = 1}, RUSH_ERR_ARGUMENT,
                   "adopt_stream");
    cr_assert_eq(rush_context_new("cpu", NULL, NULL), RUSH_ERR_ARGUMENT);
}

Test(context, without_a_gpu_cuda_is_a_status_and_auto_is_the_cpu) {
    setenv("RUSHLIGHT_CUDA_PATH", "/no/such/folder", 1);
    expect_refusal("cuda", (rush_context_options){0}, RUSH_ERR_NO_DEVICE, "rush_context_new");
    rush_context *ctx = open_with("auto", (rush_context_options){0});
    cr_assert_str_eq(rush_context_device(ctx), "cpu");
    cr_assert_str_eq(rush_context_error(ctx), "");
    close_empty(ctx);
}

Test(context, environment_settings) {
    setenv("RUSHLIGHT_SIMD", "plain", 1);
    rush_context *ctx = open_with("cpu", (rush_context_options){0});
    cr_assert_str_eq(rush_context_simd(ctx), "plain");
    close_empty(ctx);
    setenv("RUSHLIGHT_SIMD", "mmx", 1);
    expect_refusal("cpu", (rush_context_options){0}, RUSH_ERR_ARGUMENT, "RUSHLIGHT_SIMD");
    setenv("RUSHLIGHT_THREADS", "many", 1);
    expect_refusal("cpu", (rush_context_options){0}, RUSH_ERR_ARGUMENT, "RUSHLIGHT_THREADS");
}

Test(context, options_that_are_too_short_or_of_a_newer_program) {
    rush_context *ctx;
    /* The size of a pointer, or of another struct, must not make the later fields go unread. */
    const rush_context_options cut = {.size = sizeof(void *), .threads = 1};
    cr_assert_eq(rush_context_new("cpu", &cut, &ctx), RUSH_ERR_ARGUMENT);

    struct {
        rush_context_options known;
        int64_t added;
    } newer = {.known.size = sizeof newer};
    cr_assert_eq(rush_context_new("cpu", &newer.known, &ctx), RUSH_OK);
    close_empty(ctx);
    newer.added = 1;
    cr_assert_eq(rush_context_new("cpu", &newer.known, &ctx), RUSH_ERR_ARGUMENT);
    cr_assert_eq(rush_context_new("cpu", &(rush_context_options){0}, &ctx), RUSH_ERR_ARGUMENT);
}

Test(context, the_report_says_what_was_tried) {
    setenv("RUSHLIGHT_CUDA_PATH", "/no/such/folder", 1);
    setenv("RUSHLIGHT_BLAS", "/no/such/libblas.so", 1);
    char report[8192], start[8];
    size_t length, again;
    cr_assert_eq(rush_system_report(report, sizeof report, &length), RUSH_OK);
    cr_assert_eq(strlen(report), length);
    cr_assert(strstr(report, "SIMD: ") && strstr(report, "Threads: "), "%s", report);
    cr_assert(strstr(report, "/no/such/libblas.so") && strstr(report, "/no/such/folder"), "%s",
              report);
    cr_assert_eq(rush_system_report(start, sizeof start, &again), RUSH_OK);
    cr_assert_str_eq(start, "Rushlig");
    cr_assert_eq(again, length);
}
