#include "cpu/gemm/move.h"

#include "cpu/copy.h"
#include "cpu/simd/vector.h"

#define RUSH_TEMPLATE "cpu/gemm/move.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/each_type.h"

/* Transposing moves bits, so 16-byte vectors, which every level has, serve all types. */
typedef uint32_t packed_quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint64_t packed_pair __attribute__((vector_size(16), aligned(4), may_alias));

#ifdef __clang__
#define PICK_FOUR(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
typedef int32_t packed_picks __attribute__((vector_size(16)));
#define PICK_FOUR(x, y, ...) __builtin_shuffle(x, y, (packed_picks){__VA_ARGS__})
#endif

static inline __attribute__((always_inline)) void turn_quads(packed_quad v[4]) {
    const packed_quad low = PICK_FOUR(v[0], v[1], 0, 4, 1, 5);
    const packed_quad next_low = PICK_FOUR(v[2], v[3], 0, 4, 1, 5);
    const packed_quad high = PICK_FOUR(v[0], v[1], 2, 6, 3, 7);
    const packed_quad next_high = PICK_FOUR(v[2], v[3], 2, 6, 3, 7);
    v[0] = PICK_FOUR(low, next_low, 0, 1, 4, 5);
    v[1] = PICK_FOUR(low, next_low, 2, 3, 6, 7);
    v[2] = PICK_FOUR(high, next_high, 0, 1, 4, 5);
    v[3] = PICK_FOUR(high, next_high, 2, 3, 6, 7);
}

/* Turns 16 bytes of each of four columns into rows of four elements. */
static inline __attribute__((always_inline)) void turn_four_columns(char *to, int64_t row_bytes,
                                                                    const char *from,
                                                                    int64_t column_bytes,
                                                                    int64_t size) {
    packed_quad v[4];
    SIMD_UNROLL for (int64_t j = 0; j < 4; j++) {
        v[j] = *(const packed_quad *)(from + j * column_bytes);
    }
    if (size == 16) {
        SIMD_UNROLL for (int j = 0; j < 4; j++)((packed_quad *)to)[j] = v[j];
    } else if (size == 8) {
        SIMD_UNROLL for (int64_t j = 0; j < 2; j++) {
            const packed_pair x = (packed_pair)v[2 * j], y = (packed_pair)v[2 * j + 1];
            ((packed_pair *)to)[j] = (packed_pair){x[0], y[0]};
            ((packed_pair *)(to + row_bytes))[j] = (packed_pair){x[1], y[1]};
        }
    } else {
        turn_quads(v);
        SIMD_UNROLL for (int64_t i = 0; i < 4; i++) {
            *(packed_quad *)(to + i * row_bytes) = v[i];
        }
    }
}

/* Both sizes are multiples of 4. It works in bands of rows that stay in the first-level cache. */
static inline __attribute__((always_inline)) void turn_columns(char *to, int64_t row_bytes,
                                                               const char *from,
                                                               int64_t column_bytes, int64_t rows,
                                                               int64_t columns, int64_t size) {
    const int64_t band = 128;
    for (int64_t top = 0; top < rows; top += band) {
        const int64_t bottom = rush_min64(top + band, rows);
        for (int64_t j = 0; j < columns; j += 4) {
            const char *source = from + j * column_bytes;
            /* Unless they adjoin, the runs are too short for the processor to learn them. */
            if (j + 12 <= columns && rush_abs64(column_bytes) > 128)
                for (int64_t ahead = 8; ahead < 12; ahead++)
                    for (int64_t at = top * size; at < bottom * size; at += 64)
                        __builtin_prefetch(source + ahead * column_bytes + at);
            for (int64_t i = top; i < bottom; i += 16 / size)
                turn_four_columns(to + i * row_bytes + j * size, row_bytes, source + i * size,
                                  column_bytes, size);
        }
    }
}

/* Between dense points of 2 or 3 four-byte coordinates, and a line for each coordinate. A point
 * moves as a whole vector, which reaches into the next point, so both leave the last few. They give
 * the number that they have done. */
static int64_t split_points(char *lines, int64_t line_bytes, const char *points, int64_t width,
                            int64_t count) {
    int64_t done = 0;
    for (packed_quad v[4]; done + 4 < count; done += 4) {
        SIMD_UNROLL for (int64_t i = 0; i < 4; i++) {
            v[i] = *(const packed_quad *)(points + (done + i) * width * 4);
        }
        turn_quads(v);
        *(packed_quad *)(lines + done * 4) = v[0];
        *(packed_quad *)(lines + line_bytes + done * 4) = v[1];
        if (width == 3)
            *(packed_quad *)(lines + 2 * line_bytes + done * 4) = v[2];
    }
    return done;
}

static int64_t join_points(char *points, const char *lines, int64_t line_bytes, int64_t width,
                           int64_t count) {
    int64_t done = 0;
    for (packed_quad v[4]; done + 4 < count; done += 4) {
        v[0] = *(const packed_quad *)(lines + done * 4);
        v[1] = *(const packed_quad *)(lines + line_bytes + done * 4);
        v[2] = v[3] = *(const packed_quad *)(lines + (width - 1) * line_bytes + done * 4);
        turn_quads(v);
        SIMD_UNROLL for (int64_t i = 0; i < 4; i++) {
            *(packed_quad *)(points + (done + i) * width * 4) = v[i];
        }
    }
    return done;
}

/* Any strides, along the longer side. */
static void gather_block(char *to, int64_t row_bytes, rush_operand from, int64_t rows,
                         int64_t columns, int64_t size) {
    const int64_t down = from.row_stride * size, across = from.column_stride * size;
    const char *source = from.data;
    if (size == 4 && down == 4 && (rows == 2 || rows == 3) && across == 4 * rows) {
        const int64_t done = split_points(to, row_bytes, source, rows, columns);
        to += 4 * done, source += done * across, columns -= done;
    } else if (size == 4 && down == 4 && (columns == 2 || columns == 3) &&
               row_bytes == 4 * columns) {
        const int64_t done = join_points(to, source, across, columns, rows);
        to += done * row_bytes, source += 4 * done, rows -= done;
    }
    if (rows > columns && (columns < 8 || rush_abs64(down) < rush_abs64(across)))
        for (int64_t j = 0; j < columns; j++)
            rush_cpu_copy_row(to + j * size, row_bytes, source + j * across, down, rows, size);
    else
        for (int64_t i = 0; i < rows; i++)
            rush_cpu_copy_row(to + i * row_bytes, size, source + i * down, across, columns, size);
}

void rush_gemm_gather(char *to, int64_t row_bytes, rush_operand from, int64_t rows, int64_t columns,
                      int64_t size) {
    /* These move as whole vectors, so a small block has nothing to gain from the loops below. */
    if (size == 16 && rows * columns <= 256) {
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < columns; j++)
                memcpy(to + i * row_bytes + j * 16, rush_operand_from(from, 16, i, j).data, 16);
        return;
    }
    if (from.row_stride != 1 || rows < 4 || columns < 4) {
        gather_block(to, row_bytes, from, rows, columns, size);
        return;
    }
    const char *source = from.data;
    const int64_t across = from.column_stride * size;
    const int64_t even_rows = rows / 4 * 4, even_columns = columns / 4 * 4;
    if (size == 4)
        turn_columns(to, row_bytes, source, across, even_rows, even_columns, 4);
    else if (size == 8)
        turn_columns(to, row_bytes, source, across, even_rows, even_columns, 8);
    else
        turn_columns(to, row_bytes, source, across, even_rows, even_columns, 16);
    if (even_columns < columns) {
        from.data = source + even_columns * across;
        gather_block(to + even_columns * size, row_bytes, from, even_rows, columns - even_columns,
                     size);
    }
    if (even_rows < rows) {
        from.data = source + even_rows * size;
        gather_block(to + even_rows * row_bytes, row_bytes, from, rows - even_rows, columns, size);
    }
}

void rush_gemm_pack(const rush_gemm_kernels *kernels, rush_dtype dtype, char *to, int64_t row_bytes,
                    rush_operand from, int64_t rows, int64_t columns) {
    const int64_t size = rush_element_size(dtype);
    if (from.column_stride == 1)
        kernels->copy_rows(to, row_bytes, from.data, from.row_stride * size, rows,
                           rush_dtype_is_complex(dtype) ? 2 * columns : columns);
    else
        rush_gemm_gather(to, row_bytes, from, rows, columns, size);
}

void rush_gemm_merge(const rush_product *p, const char *sums, int64_t row_bytes) {
    static void (*const typed[])(const rush_product *, const char *, int64_t) =
        RUSH_LINALG_VARIANTS(gemm_merge);
    typed[rush_linalg_index(p->dtype)](p, sums, row_bytes);
}

void rush_gemm_join_parts(const rush_product *p, char *sums, int64_t row_bytes) {
    (p->dtype == RUSH_C64 ? gemm_join_parts_c64 : gemm_join_parts_c128)(p, sums, row_bytes);
}
