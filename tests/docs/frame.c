/* Runs a piece of C from the manual, which replaces the comment in piece(). */
#include <assert.h>
#include <stdio.h>

#ifdef WITH_MPI
#include <rushlight/mpi.h>
#else
#include <rushlight/rushlight.h>
#endif

/* A random f32 tensor of these sizes. */
#define SAMPLE(...)                                                                                \
    sample(ctx, (int32_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),                     \
           (int64_t[]){__VA_ARGS__})

rush_tensor *sample(rush_context *ctx, int32_t rank, const int64_t *shape);
rush_tensor *sample(rush_context *ctx, int32_t rank, const int64_t *shape) {
    static rush_generator generator;
    rush_tensor *t;
    rush_random_normal(ctx, &generator, RUSH_F32, rank, shape, 0, 1, &t);
    return t;
}

static void piece(rush_context *ctx) {
    (void)ctx;
    /* The piece. */
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    rush_context *ctx;
    if (argc != 2 || rush_context_new(argv[1], NULL, &ctx) || rush_scope_begin(ctx))
        return 1;
    piece(ctx);
    rush_memory_stats stats = {.size = sizeof stats};
    rush_scope_end(ctx);
    rush_memory_query(ctx, &stats);
    /* The message of an error stays, so this sees one that the piece ignored. */
    const int failed = *rush_context_error(ctx) || stats.live_tensors;
    if (failed)
        fprintf(stderr, "%zu tensors leaked. %s\n", stats.live_tensors, rush_context_error(ctx));
    rush_context_release(ctx);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return failed;
}
