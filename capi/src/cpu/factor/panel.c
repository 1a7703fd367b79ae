#include "cpu/factor/panel.h"

#include "cpu/factor/rows.h"

/* The vectors of a line that are summed at once. */
#define PANEL_VECTORS 4
/* A product is summed in runs of this many vectors, which keeps a long one accurate. */
#define PANEL_RUN 64
/* The lines that are reflected together. */
#define PANEL_REFLECTED 8

#define RUSH_TEMPLATE "cpu/factor/panel.inc"
#define RUSH_TEMPLATE_TYPES RUSH_TYPES_LINALG
#include "cpu/simd/instantiate.h"

const rush_panel_kernels *const rush_panel_kernel_sets[][RUSH_SIMD_LEVELS] =
    RUSH_LINALG_SIMD_VARIANTS(panel_kernels);

rush_submatrix rush_pack_columns(rush_submatrix a, char *scratch) {
    const int64_t size = rush_element_size(a.dtype);
    const int64_t line_bytes = rush_padded_line_bytes(a.dtype, a.rows);
    const rush_submatrix packed = {scratch,           a.rows,  a.columns, 1,
                                   line_bytes / size, a.dtype, false};
    for (int64_t j = 0; j < a.columns; j++)
        memset(scratch + j * line_bytes + a.rows * size, 0, 64);
    rush_submatrix_copy(packed, a, 1);
    return packed;
}
