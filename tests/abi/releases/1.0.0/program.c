/* A program as it was written for version 1.0.0. It must go on working unchanged, so it passes the
 * structs in the sizes that they had then. Each expected value can be worked out on paper.
 *
 *     program PLUGIN SCRATCH_FILE
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <rushlight/rushlight.h>

static rush_context *ctx;
static int failures;

static void check(int holds, int line) {
    if (!holds)
        fprintf(stderr, "program.c:%d failed; last error: %s\n", line, rush_context_error(ctx));
    failures += !holds;
}

static int has_values(const rush_tensor *t, const double *expected, size_t bytes) {
    double found[16];
    rush_tensor *real;
    if (rush_cast(ctx, t, RUSH_F64, &real) || rush_to_host(ctx, real, found, bytes))
        return 0;
    for (size_t i = 0; i < bytes / sizeof *found; i++)
        if (!(fabs(found[i] - expected[i]) < 1e-9))
            return 0;
    return 1;
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == RUSH_OK)
#define VALUES(t, ...)                                                                             \
    CHECK(has_values(t, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__})))
#define OPTIONS(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#define LIST(t) ((const rush_tensor *[]){t})

static rush_tensor *tensor(int32_t rank, const int64_t *shape, const double *values) {
    size_t bytes = sizeof *values;
    for (int32_t i = 0; i < rank; i++)
        bytes *= (size_t)shape[i];
    rush_tensor *t;
    OK(rush_from_host(ctx, RUSH_F64, rank, shape, values, bytes, &t));
    return t;
}

static rush_tensor *pair(double first, double second) {
    return tensor(1, (int64_t[]){2}, (double[]){first, second});
}

static void linear_algebra(void) {
    rush_tensor *a = tensor(2, (int64_t[]){2, 2}, (double[]){0, 3, 4, 0}), *x, *u, *s, *vh, *info;
    OK(rush_svd(ctx, a, OPTIONS(rush_svd_options, .algorithm = RUSH_SVD_JACOBI), &u, &s, &vh,
                &info));
    VALUES(u, 0, 1, 1, 0);
    VALUES(s, 4, 3);
    VALUES(vh, 1, 0, 0, 1);
    VALUES(info, 0);
    OK(rush_svd_top_k(ctx, a, 1, OPTIONS(rush_svd_top_k_options, .seed = 1), NULL, &s, NULL, NULL,
                      NULL));
    VALUES(s, 4);
    OK(rush_svd_truncated(ctx, a, 2, OPTIONS(rush_svd_truncated_options, .absolute_cutoff = 3.5),
                          NULL, NULL, NULL, NULL, &x, NULL, NULL));
    VALUES(x, 9);
    OK(rush_qr(ctx, a, OPTIONS(rush_qr_options, .full_matrices = 1), NULL, &x, NULL));
    VALUES(x, 4, 0, 0, 3);
    OK(rush_solve(ctx, a, pair(8, 3), OPTIONS(rush_solve_options, .adjoint = 1), &x, NULL));
    VALUES(x, 1, 2);
    OK(rush_matrix_rank(ctx, a, OPTIONS(rush_cutoff_options, .relative_cutoff = 0.8), &x, NULL));
    VALUES(x, 1);
    CHECK(rush_cholesky(ctx, a, 0, &x, NULL) == RUSH_ERR_NOT_POSITIVE_DEFINITE && !x);
    CHECK(strstr(rush_context_error(ctx), "rush_cholesky") != NULL);
}

static void layers(void) {
    rush_tensor *image = tensor(3, (int64_t[]){1, 2, 2}, (double[]){1, 2, 3, 4}), *y, *index;
    const rush_tensor *weight = tensor(4, (int64_t[]){1, 1, 1, 1}, (double[]){10});
    OK(rush_conv2d(ctx, image, weight, NULL, OPTIONS(rush_conv2d_options, .stride_width = 2), &y));
    VALUES(y, 10, 30);
    OK(rush_max_pool2d(ctx, image, 2, 1, OPTIONS(rush_max_pool2d_options, .stride_width = 2), &y));
    VALUES(y, 3);
    OK(rush_avg_pool2d(ctx, image, 2, 2, OPTIONS(rush_avg_pool2d_options, .divisor = 5), &y));
    VALUES(y, 2);
    OK(rush_cast(ctx, pair(1, 0), RUSH_I64, &index));
    OK(rush_select(ctx, image, 0, 0, &image));
    OK(rush_embedding(ctx, index, image, OPTIONS(rush_embedding_options, .has_padding_index = 1),
                      &y));
    VALUES(y, 3, 4, 1, 2);
    OK(rush_nll_loss(ctx, image, index, NULL,
                     OPTIONS(rush_class_loss_options, .reduction = RUSH_LOSS_SUM), &y));
    VALUES(y, -5);
}

static void optimizers(void) {
    rush_tensor *w = pair(1, 1), *first = pair(0, 0), *second = pair(0, 0);
    const rush_tensor *g = pair(2, -4);
    OK(rush_sgd_step(ctx, 1, &w, &g, &first, 1, 0.5, 0,
                     OPTIONS(rush_sgd_options, .nesterov = 1, .momentum = 0.5)));
    VALUES(w, -0.5, 4);
    first = pair(0, 0);
    OK(rush_adam_step(ctx, 1, &w, &g, &first, &second, 1, 0.5, 0,
                      OPTIONS(rush_adam_options, .has_epsilon = 1)));
    VALUES(w, -1, 4.5);
}

static rush_status negate(void *user, rush_context *inner, const rush_custom_call *call) {
    ++*(int *)user;
    const rush_tensor *const *from = call->output_gradients ? call->output_gradients : call->inputs;
    return rush_negative(inner, from[0], &call->results[0]);
}

static void extensions(const char *path) {
    int calls = 0;
    rush_plugin *plugin;
    rush_formula *formula;
    rush_tensor *x = pair(1, 2), *y, *dx;
    const rush_scalar three = {.real = 3};
    OK(rush_plugin_load(ctx, path, &plugin));
    OK(rush_formula_new(ctx, "out = z + k", "z", "k", "out", &formula));
    OK(rush_formula_apply(ctx, formula, 1, LIST(x), 1, &three, 1, &y));
    VALUES(y, 4, 5);

    OK(rush_tape_begin(ctx));
    OK(rush_tape_watch(ctx, x));
    OK(rush_plugin_call(ctx, plugin, "scaled_square", 1, LIST(x), 1, &three, 1, &y));
    OK(rush_custom_apply(
        ctx, OPTIONS(rush_custom_operation, .forward = negate, .backward = negate, .user = &calls),
        1, LIST(y), 1, &y));
    VALUES(y, -3, -12);
    OK(rush_sum(ctx, y, 0, NULL, 0, &y));
    OK(rush_tape_gradients(ctx, y, NULL, 1, LIST(x), OPTIONS(rush_gradients_options, .keep = 1),
                           &dx));
    OK(rush_tape_end(ctx));
    VALUES(dx, -6, -12);
    CHECK(calls == 2);
    CHECK(rush_plugin_call(ctx, plugin, "scaled_square", 1, LIST(y), 1, &three, 1, &dx) ==
          RUSH_ERR_SHAPE);
    CHECK(strstr(rush_context_error(ctx), "not a vector") != NULL);
    rush_formula_release(formula);
    rush_plugin_release(plugin);
}

static void exchange(const char *path) {
    static double memory[] = {1.25, 0, 2};
    rush_tensor *t, *shared, *target = pair(0, 0);
    OK(rush_wrap(ctx, RUSH_F64, 1, (int64_t[]){2}, memory,
                 OPTIONS(rush_wrap_options, .strides = (int64_t[]){2}), &t));
    char text[64];
    OK(rush_format(ctx, t, OPTIONS(rush_format_options, .digits = 1), text, sizeof text, NULL));
    CHECK(strncmp(text, "[1, 2]", 6) == 0);

    rush_dlpack *managed;
    OK(rush_to_dlpack(ctx, t, OPTIONS(rush_dlpack_options, .read_only = 1), &managed));
    CHECK(managed && managed->flags == RUSH_DLPACK_READ_ONLY && managed->dl_tensor.data == memory);
    OK(rush_from_dlpack(ctx, managed, NULL, &shared));

    rush_dict *loaded, *model;
    OK(rush_save_tensor(ctx, shared, path, OPTIONS(rush_save_options, .format = RUSH_FILE_NPZ)));
    OK(rush_load(ctx, path, OPTIONS(rush_load_options, .prefix = "te"), &loaded));
    OK(rush_dict_new(ctx, &model));
    OK(rush_dict_set(ctx, model, "or", target));
    OK(rush_dict_copy(ctx, model, loaded, OPTIONS(rush_dict_copy_options, .prefix = "ns")));
    VALUES(target, 1.25, 2);
    rush_dict_release(loaded);
    rush_dict_release(model);
}

int main(int count, char **arguments) {
    CHECK(count == 3 && rush_version() >= 1000000);
    OK(rush_context_new("cpu", OPTIONS(rush_context_options, .threads = 1), &ctx));
    if (failures)
        return 1;
    OK(rush_scope_begin(ctx));
    linear_algebra();
    layers();
    optimizers();
    extensions(arguments[1]);
    exchange(arguments[2]);
    OK(rush_scope_end(ctx));
    rush_memory_stats stats = {.size = sizeof stats, .live_tensors = 1};
    OK(rush_memory_query(ctx, &stats));
    CHECK(stats.live_tensors == 0 && stats.peak_bytes > 0);
    rush_context_release(ctx);
    puts(failures ? "failed" : "ok");
    return failures != 0;
}
