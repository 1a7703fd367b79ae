/* The libFuzzer target of every parser. FUZZ_TARGET names one, and tests/fuzz/run drives it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rushlight/rushlight.h>

static void require(int holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "This does not hold: %s\n", what);
    abort();
}
#define REQUIRE(condition) require(condition, #condition)

/* Runs the formula on inputs of several types, since those decide how it becomes a program. */
static void apply_formula(rush_context *ctx, const rush_formula *formula, size_t choice) {
    static const rush_dtype types[][2] = {
        {RUSH_F32, RUSH_F32}, {RUSH_F64, RUSH_C128}, {RUSH_BF16, RUSH_BOOL}, {RUSH_BOOL, RUSH_C64}};
    rush_tensor *inputs[RUSH_FORMULA_MAX_TENSORS], *outputs[RUSH_FORMULA_MAX_TENSORS];
    static const rush_scalar parameters[RUSH_FORMULA_MAX_CONSTANTS] = {{.real = 0.5}};
    const int32_t count = rush_formula_input_count(formula);
    REQUIRE(rush_scope_begin(ctx) == RUSH_OK);
    for (int32_t i = 0; i < count; i++)
        REQUIRE(rush_ones(ctx, types[choice % 4][i % 2], 1, (int64_t[]){3}, &inputs[i]) == RUSH_OK);
    const rush_status status =
        rush_formula_apply(ctx, formula, count, (const rush_tensor *const *)inputs,
                           rush_formula_parameter_count(formula), parameters,
                           rush_formula_output_count(formula), outputs);
    REQUIRE(status == RUSH_OK || status == RUSH_ERR_DTYPE);
    REQUIRE(rush_scope_end(ctx) == RUSH_OK);
}

/* The input is the text and then, each after a NUL, as many of the three lists as it has. */
static void parse_formula(rush_context *ctx, const uint8_t *data, size_t bytes) {
    const char *given[] = {"", "x, y", "k, complex c", "out"};
    char *copies[4] = {NULL};
    for (size_t part = 0, at = 0; part < 4 && at < bytes; part++) {
        const uint8_t *end = memchr(data + at, 0, bytes - at);
        const size_t length = end ? (size_t)(end - data) - at : bytes - at;
        copies[part] = calloc(length + 1, 1);
        given[part] = memcpy(copies[part], data + at, length);
        at += length + 1;
    }
    rush_formula *formula;
    const rush_status status =
        rush_formula_new(ctx, given[0], given[1], given[2], given[3], &formula);
    REQUIRE(status == (formula ? RUSH_OK : RUSH_ERR_COMPILE));
    for (int part = 0; part < 4; part++)
        free(copies[part]);
    if (formula)
        apply_formula(ctx, formula, bytes);
    rush_formula_release(formula);
}

/* A file on disk is read by other code than one in memory, and must fare the same. */
static void compare_with_path(rush_context *ctx, const uint8_t *data, size_t bytes,
                              const rush_load_options *options, rush_status expected) {
    FILE *file = fopen("input", "wb");
    REQUIRE(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
    rush_dict *dict;
    REQUIRE(rush_load(ctx, "input", options, &dict) == expected);
    rush_dict_release(dict);
    REQUIRE(remove("input") == 0);
}

static void parse_file(rush_context *ctx, const uint8_t *data, size_t bytes) {
    const rush_load_options options = {sizeof options, .prefix = bytes % 5 ? NULL : "a",
                                       .skip_unsupported = (int32_t)(bytes % 2)};
    rush_dict *dict;
    const rush_status status = rush_load_memory(ctx, data, bytes, &options, &dict);
    /* No input is large enough to need all the memory that the context may take. */
    REQUIRE(dict ? status == RUSH_OK
                 : status == RUSH_ERR_FORMAT || status == RUSH_ERR_UNSUPPORTED ||
                       status == RUSH_ERR_KEY);
    /* Reading the elements shows a view that reaches outside its memory. */
    for (int64_t i = 0; i < rush_dict_count(dict); i++) {
        static char elements[16 << 12];
        const rush_tensor *t = rush_dict_tensor(dict, i);
        const int64_t count = rush_tensor_count(t);
        if (count <= 1 << 12)
            REQUIRE(rush_to_host(ctx, t, elements,
                                 (size_t)count * rush_dtype_size(rush_tensor_dtype(t))) == RUSH_OK);
    }
    rush_dict_release(dict);
    if (bytes % 17 == 0)
        compare_with_path(ctx, data, bytes, &options, status);
}

typedef struct fuzz_target {
    const char *name;
    /* What keeps an input from straying to the parser of another target. */
    const char *signature;
    size_t signature_offset;
    void (*parse)(rush_context *, const uint8_t *, size_t);
} fuzz_target;

static const fuzz_target *chosen_target(void) {
    static const fuzz_target targets[] = {{"safetensors", "{", 8, parse_file},
                                          {"npy", "\x93NUMPY", 0, parse_file},
                                          {"zip", "PK", 0, parse_file},
                                          {"pickle", "\x80", 0, parse_file},
                                          {"formula", "", 0, parse_formula}};
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < sizeof targets / sizeof *targets; i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    fprintf(stderr, "FUZZ_TARGET names no target\n");
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static const fuzz_target *target;
    static rush_context *ctx;
    if (!target) {
        const rush_context_options options = {sizeof options, .memory_limit = 256 << 20,
                                              .threads = 1, .disable_cache = 1};
        target = chosen_target();
        REQUIRE(rush_context_new("cpu", &options, &ctx) == RUSH_OK);
    }
    const size_t length = strlen(target->signature);
    if (bytes < target->signature_offset + length ||
        memcmp(data + target->signature_offset, target->signature, length) != 0)
        return 0;
    target->parse(ctx, data, bytes);
    rush_memory_stats stats = {.size = sizeof stats};
    REQUIRE(rush_memory_query(ctx, &stats) == RUSH_OK && stats.live_tensors == 0);
    return 0;
}
