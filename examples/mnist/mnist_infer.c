/* Classifies images with weights that PyTorch, or the mnist example, saved. It links only what the
 * forward pass calls, and needs no library but libc and libm. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"
#include "idx.h"
#include "network.h"

static const char usage[] =
    "usage: mnist_infer [--device cpu|cuda|auto] [--mean M] [--deviation D] WEIGHTS IMAGES\n"
    "WEIGHTS is either network's state_dict, from torch.save, safetensors or npz. IMAGES is a "
    "file\n"
    "of one tensor, such as npy or unzipped IDX, that ends in 28 x 28. Floating-point images are\n"
    "used as they are. Bytes become (pixel / 255 - M) / D, by default with the values that mnist\n"
    "noted in a safetensors file, or else with MNIST's own, 0.1307 and 0.3081.\n"
    "It prints each image's class, and the ten log-probabilities.";

#define BATCH 64

typedef struct settings {
    const char *device, *mean, *deviation, *weights, *images;
} settings;

static settings read_arguments(char **arguments) {
    settings chosen = {.device = "cpu"};
    for (const char *word; (word = *++arguments);) {
        if (strcmp(word, "--help") == 0)
            exit(puts(usage) < 0);
        else if (strcmp(word, "--device") == 0 && arguments[1])
            chosen.device = *++arguments;
        else if (strcmp(word, "--mean") == 0 && arguments[1])
            chosen.mean = *++arguments;
        else if (strcmp(word, "--deviation") == 0 && arguments[1])
            chosen.deviation = *++arguments;
        else if (word[0] == '-' || chosen.images)
            fail("%s is unknown, or lacks its value\n%s", word, usage);
        else
            *(chosen.weights ? &chosen.images : &chosen.weights) = word;
    }
    if (!chosen.images)
        fail("WEIGHTS and IMAGES are both needed\n%s", usage);
    return chosen;
}

/* The number that the command line gives, else the one in the metadata, else `usual`. */
static double chosen_number(const char *given, const rush_dict *weights, const char *name,
                            double usual) {
    const char *text = given ? given : rush_dict_metadata(weights, name);
    if (!text)
        return usual;
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        fail("the %s must be a number, not \"%s\"", name, text);
    return value;
}

/* As [count, 28, 28]. */
static rush_tensor *read_images(rush_context *ctx, const char *path) {
    rush_tensor *images;
    if (looks_like_idx(path))
        images = read_idx(ctx, path);
    else
        CHECK(rush_load_tensor(ctx, path, NULL, &images));
    const int32_t rank = rush_tensor_rank(images);
    const int64_t *shape = rush_tensor_shape(images);
    if (rank < 2 || rank > 4 || (rank == 4 && shape[1] != 1) || shape[rank - 2] != IMAGE_SIDE ||
        shape[rank - 1] != IMAGE_SIDE)
        fail("%s must be [28, 28], [count, 28, 28] or [count, 1, 28, 28]", path);
    const int64_t flat[] = {rank == 2 ? 1 : shape[0], IMAGE_SIDE, IMAGE_SIDE};
    CHECK(rush_reshape(ctx, images, 3, flat, &images));
    return images;
}

/* A loop of our own links less than the library's arithmetic, which comes for every type. */
static rush_tensor *normalize_on_host(rush_context *ctx, const rush_tensor *pixels,
                                      normalization by) {
    static uint8_t bytes[BATCH * IMAGE_SIDE * IMAGE_SIDE];
    static float values[sizeof bytes];
    const size_t count = (size_t)rush_tensor_count(pixels);
    CHECK(rush_to_host(ctx, pixels, bytes, count));
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((bytes[i] / 255.0 - by.mean) / by.deviation);
    rush_tensor *x;
    CHECK(rush_from_host(ctx, RUSH_F32, 3, rush_tensor_shape(pixels), values,
                         count * sizeof *values, &x));
    return x;
}

static void print_scores(const float scores[CLASSES]) {
    int best = 0;
    for (int i = 1; i < CLASSES; i++)
        best = scores[i] > scores[best] ? i : best;
    printf("class %d:", best);
    for (int i = 0; i < CLASSES; i++)
        printf(" %10.6f", scores[i]);
    putchar('\n');
}

int main(int argc, char **argv) {
    (void)argc;
    const settings chosen = read_arguments(argv);
    rush_context *ctx = open_context(chosen.device);
    rush_dict *weights;
    CHECK(rush_load(ctx, chosen.weights, NULL, &weights));
    const normalization pixels = {chosen_number(chosen.mean, weights, "mean", 0.1307),
                                  chosen_number(chosen.deviation, weights, "deviation", 0.3081)};
    const network net = network_from_weights(ctx, weights);
    if (pixels.deviation <= 0)
        fail("the deviation must be positive");

    const rush_tensor *images = read_images(ctx, chosen.images);
    for (int64_t first = 0; first < rush_tensor_shape(images)[0]; first += BATCH) {
        rush_tensor *x;
        CHECK(rush_scope_begin(ctx));
        CHECK(rush_slice(ctx, images, 0, first, first + BATCH, 1, &x));
        if (rush_tensor_dtype(x) == RUSH_U8)
            x = normalize_on_host(ctx, x, pixels);
        else
            CHECK(rush_cast(ctx, x, RUSH_F32, &x));
        float scores[BATCH][CLASSES];
        const int64_t count = rush_tensor_shape(x)[0];
        CHECK(rush_to_host(ctx, network_forward(ctx, &net, x), scores,
                           (size_t)count * sizeof scores[0]));
        CHECK(rush_scope_end(ctx));
        for (int64_t i = 0; i < count; i++)
            print_scores(scores[i]);
    }
    rush_context_release(ctx);
    return 0;
}
