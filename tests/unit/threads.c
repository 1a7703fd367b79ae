/* Sharing tensors between threads. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for threads.h */
#include "threads.h"

enum { SERVERS = 64, WIDTH = 12, WARM_UP = 100, HANDED_OVER = 2000, RELEASERS = 4 };

typedef struct shared_model {
    rush_tensor *weight, *bias, *counting;
    long requests_each;
    atomic_int servers, wrong_answers, grown_contexts;
} shared_model;

/* Small integers, so that every sum is exact in any order. */
static float weight_at(int row, int column) {
    return (float)((row * 7 + column * 3) % 11 - 5);
}

/* relu(x W + b), through a view and a reference of its own, on an x that no other request has. */
static bool answers_exactly(rush_context *ctx, const shared_model *model, int server,
                            long request) {
    const float x[WIDTH] = {(float)server, (float)request, (float)(request % 7), [WIDTH - 1] = -1};
    float y[WIDTH];
    rush_tensor *weight = rush_tensor_retain(model->weight), *t, *view;
    bool right = !rush_scope_begin(ctx) &&
                 !rush_from_host(ctx, RUSH_F32, SHAPE(1, WIDTH), x, sizeof x, &t) &&
                 !rush_transpose(ctx, weight, 0, 1, &view) &&
                 !rush_linear(ctx, t, view, model->bias, &t) && !rush_relu(ctx, t, &t) &&
                 !rush_to_host(ctx, t, y, sizeof y) && !rush_scope_end(ctx);
    rush_tensor_release(weight);
    for (int column = 0; column < WIDTH && right; column++) {
        float sum = 1;
        for (int row = 0; row < WIDTH; row++)
            sum += x[row] * weight_at(row, column);
        right = y[column] == (sum > 0 ? sum : 0);
    }
    return right;
}

static void *serve(void *argument) {
    shared_model *model = argument;
    const int server = model->servers++;
    rush_context *ctx = open_with("cpu", (rush_context_options){.threads = 4});
    rush_memory_stats warm = {0};
    for (long request = 0; request < model->requests_each; request++) {
        if (request == WARM_UP)
            warm = stats_of(ctx);
        /* Now and then, the servers also compete for the pool. */
        if (!answers_exactly(ctx, model, server, request) ||
            (request % 1000 == server && !transposes_rightly(ctx, model->counting)))
            model->wrong_answers++;
    }
    const rush_memory_stats last = stats_of(ctx);
    model->grown_contexts += memcmp(&warm, &last, sizeof last) != 0;
    close_empty(ctx);
    return NULL;
}

/* 100000 requests in all, or RUSHLIGHT_TEST_REQUESTS for each thread. */
Test(threads, sixty_four_contexts_share_one_set_of_weights, .timeout = 1800) {
    const char *requests = getenv("RUSHLIGHT_TEST_REQUESTS");
    rush_context *ctx = open_with("cpu", (rush_context_options){0});
    shared_model model = {.counting = new_counting_matrix(ctx),
                          .requests_each =
                              requests ? strtol(requests, NULL, 10) : 100000 / SERVERS + 1};
    float weights[WIDTH * WIDTH];
    for (int i = 0; i < WIDTH * WIDTH; i++)
        weights[i] = weight_at(i / WIDTH, i % WIDTH);
    /* A tensor in a scope takes the pool's lock for each retain and release. */
    OK(rush_scope_begin(ctx));
    OK(rush_from_host(ctx, RUSH_F32, SHAPE(WIDTH, WIDTH), weights, sizeof weights, &model.weight));
    OK(rush_ones(ctx, RUSH_F32, SHAPE(WIDTH), &model.bias));
    const rush_memory_stats before = stats_of(ctx);

    pthread_t servers[SERVERS];
    for (int i = 0; i < SERVERS; i++)
        servers[i] = start_thread(serve, &model);
    for (int i = 0; i < SERVERS; i++)
        pthread_join(servers[i], NULL);
    cr_assert_eq(model.wrong_answers, 0);
    cr_assert_eq(model.grown_contexts, 0);
    const rush_memory_stats after = stats_of(ctx);
    cr_assert_arr_eq(&before, &after, sizeof after);
    cr_assert(rush_tensor_is_unique(model.weight) && rush_tensor_is_unique(model.counting));
    rush_tensor_release(model.counting);
    OK(rush_scope_end(ctx));
    close_empty(ctx);
}

static void *release_all(void *tensors) {
    for (int i = 0; i < HANDED_OVER; i++)
        rush_tensor_release(((rush_tensor **)tensors)[i]);
    return NULL;
}

Test(threads, another_thread_releases_while_the_context_works, .timeout = 120) {
    static rush_tensor *tensors[HANDED_OVER];
    rush_context *ctx = open_test_context();
    rush_tensor *base, *view;
    OK(rush_scope_begin(ctx));
    OK(rush_zeros(ctx, RUSH_F32, SHAPE(4), &base));
    for (int i = 0; i < HANDED_OVER; i++)
        OK(rush_flip(ctx, base, 0, NULL, &tensors[i]));
    const pthread_t releaser = start_thread(release_all, tensors);
    for (int i = 0; i < HANDED_OVER; i++)
        OK(rush_flip(ctx, base, 0, NULL, &view));
    pthread_join(releaser, NULL);
    cr_assert_eq(stats_of(ctx).live_tensors, 1 + HANDED_OVER);
    OK(rush_scope_end(ctx));
    close_empty(ctx);
}

static void *allocate_counted(void *blocks, size_t bytes, size_t alignment) {
    /* Relaxed, since an order between the threads would hide races from ThreadSanitizer. */
    atomic_fetch_add_explicit((atomic_long *)blocks, 1, memory_order_relaxed);
    void *memory;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

static void deallocate_counted(void *blocks, void *memory, size_t bytes) {
    (void)bytes;
    atomic_fetch_sub_explicit((atomic_long *)blocks, 1, memory_order_relaxed);
    free(memory);
}

static void *release_context(void *ctx) {
    rush_context_release(ctx);
    return NULL;
}

/* Whichever thread is last destroys the pool, and on a GPU the stream. */
Test(threads, other_threads_release_the_context_before_and_beside_its_tensors, .timeout = 300) {
    static rush_tensor *tensors[RELEASERS][HANDED_OVER];
    for (int round = 0; round < 6; round++) {
        atomic_long blocks = 0;
        rush_context *ctx =
            open_with(test_device(), (rush_context_options){.allocate = allocate_counted,
                                                            .deallocate = deallocate_counted,
                                                            .allocator_user = &blocks});
        /* The first list holds tensors, and the others views of them. */
        for (int i = 0; i < HANDED_OVER; i++) {
            if (i % 100 == 0)
                OK(rush_from_host(ctx, RUSH_I32, SHAPE(1), &i, sizeof i, &tensors[0][i]));
            else
                tensors[0][i] = rush_tensor_retain(tensors[0][i - 1]);
            for (int list = 1; list < RELEASERS; list++)
                OK(rush_flip(ctx, tensors[0][i], 0, NULL, &tensors[list][i]));
        }
        pthread_t releasers[RELEASERS];
        const pthread_t closer = start_thread(release_context, ctx);
        if (round % 2 == 0) {
            pthread_join(closer, NULL);
            cr_assert_gt(blocks, HANDED_OVER);
        }
        for (int list = 0; list < RELEASERS; list++)
            releasers[list] = start_thread(release_all, tensors[list]);
        for (int list = 0; list < RELEASERS; list++)
            pthread_join(releasers[list], NULL);
        if (round % 2 != 0)
            pthread_join(closer, NULL);
        cr_assert_eq(blocks, 0);
    }
}
