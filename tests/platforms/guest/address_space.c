/* Sizes that a 64-bit program can have, and a 32-bit one cannot. */
#define _FILE_OFFSET_BITS 64    /* NOLINT(bugprone-reserved-identifier): for a large file */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier): for fseeko */
#include "support.h"

#define GIB ((int64_t)1 << 30)

Test(address_space, sizes_past_it_are_refused) {
    rush_context *ctx = open_test_context();
    rush_tensor *one, *column, *row, *out;
    OK(rush_scope_begin(ctx));
    OK(rush_ones(ctx, RUSH_F32, SHAPE(1, 1), &one));
    OK(rush_broadcast_to(ctx, one, SHAPE(65536, 1), &column));
    OK(rush_broadcast_to(ctx, one, SHAPE(1, 65536), &row));
    /* In 32 bits, each of these sizes would wrap around to one that can be allocated. */
    FAILS(rush_zeros(ctx, RUSH_U8, SHAPE(4 * GIB + 1), &out), RUSH_ERR_SHAPE, "overflows");
    FAILS(rush_zeros(ctx, RUSH_F64, SHAPE(GIB / 2 + 1), &out), RUSH_ERR_SHAPE, "overflows");
    FAILS(rush_broadcast_to(ctx, one, SHAPE(65536, 65536), &out), RUSH_ERR_SHAPE, "overflows");
    FAILS(rush_add(ctx, column, row, &out), RUSH_ERR_SHAPE, "overflows");
    FAILS(rush_matmul(ctx, column, row, &out), RUSH_ERR_SHAPE, "overflows");
    FAILS(rush_pad(ctx, one, SHAPE(0, 0, 0, GIB), RUSH_PAD_EDGE, NULL, &out), RUSH_ERR_SHAPE,
          "overflows");
    FAILS(rush_zeros(ctx, RUSH_U8, SHAPE(2 * GIB - 1), &out), RUSH_ERR_NO_MEMORY, "out of memory");
    cr_assert_null(out);
    OK(rush_scope_end(ctx));
    close_empty(ctx);
}

Test(address_space, a_file_may_be_larger) {
    const char header[] = "{\"large\":{\"dtype\":\"U8\",\"shape\":[4294967300],"
                          "\"data_offsets\":[0,4294967300]},"
                          "\"small.x\":{\"dtype\":\"U8\",\"shape\":[1],"
                          "\"data_offsets\":[4294967300,4294967301]}}";
    const uint64_t length = sizeof header - 1;
    FILE *file = fopen("sparse.safetensors", "wb");
    cr_assert(file && fwrite(&length, sizeof length, 1, file) && fputs(header, file) >= 0 &&
              fseeko(file, 4 * GIB + 4, SEEK_CUR) == 0 && fputc(7, file) == 7 && !fclose(file));

    rush_context *ctx = open_test_context();
    rush_dict *dict;
    FAILS(rush_load(ctx, "sparse.safetensors", NULL, &dict), RUSH_ERR_SHAPE, "overflows");
    const rush_load_options options = {.size = sizeof options, .prefix = "small."};
    OK(rush_load(ctx, "sparse.safetensors", &options, &dict));
    cr_assert_eq(*(uint8_t *)rush_tensor_data(rush_dict_tensor(dict, 0)), 7);
    rush_dict_release(dict);
    close_empty(ctx);
}
