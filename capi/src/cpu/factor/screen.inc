/* rush_screened_copy of a small matrix, for one type. The bits of magnitudes order as they do, with
 * NaN highest. */
static inline double TYPED(rush_screen_elements)(void *to, int64_t stride,
                                                 const rush_submatrix *from,
                                                 rush_matrix_part part) {
    typedef RUSH_JOIN(RUSH_JOIN(uint, REAL_BITS), _t) word;
    const int64_t rows = from->rows, columns = from->columns, step = from->column_stride;
    if (part != RUSH_PART_ALL || stride > columns)
        memset(to, 0, (size_t)(rows * stride) * sizeof(SCALAR));
    word largest = 0;
    for (int64_t i = 0; i < rows; i++) {
        const SCALAR *source = (const SCALAR *)from->data + i * from->row_stride;
        SCALAR *row = (SCALAR *)to + i * stride;
        const int64_t end = part == RUSH_PART_HERMITIAN_LOWER ? i + 1 : columns;
        const int64_t real_at = IS_COMPLEX && part != RUSH_PART_ALL ? i : -1;
        for (int64_t j = part == RUSH_PART_HERMITIAN_UPPER ? i : 0; j < end; j++) {
            word bits[1 + IS_COMPLEX];
            memcpy(bits, source + j * step, sizeof bits);
            if (IS_COMPLEX && j == real_at)
                bits[IS_COMPLEX] = 0;
            memcpy(row + j, bits, sizeof bits);
            /* Shifting drops the sign. */
            const word re = bits[0] << 1, im = bits[IS_COMPLEX] << 1;
            const word larger = re > im ? re : im;
            largest = larger > largest ? larger : largest;
        }
    }
    largest >>= 1;
    REAL result;
    memcpy(&result, &largest, sizeof result);
    return result;
}
