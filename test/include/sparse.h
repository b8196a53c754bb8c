/* Compares an ad_sparse with the dense, row-major matrix of the same derivative. */
#ifndef SPARSE_H
#define SPARSE_H

#include "modes.h"

/* A negative count or number of directions is not checked. */
static inline void check_sparse(const char *what, const ad_sparse *matrix, const double *dense,
                                long count, int most_directions, double tolerance) {
    long lines = matrix->by_columns ? matrix->columns : matrix->rows, entry = 0;
    for (long line = 0; line < lines; line++) {
        check_close(what, (double)matrix->starts[line], (double)entry, 0);
        for (long other = 0; other < matrix->columns + matrix->rows - lines; other++) {
            long row = matrix->by_columns ? other : line, column = line + other - row;
            int is_stored = entry < matrix->starts[line + 1] && matrix->indices[entry] == other;
            if (!matrix->lower || column <= row)
                check_close(what, is_stored ? matrix->values[entry++] : 0,
                            dense[row * matrix->columns + column], tolerance);
        }
    }
    if (entry != matrix->count || (count >= 0 && entry != count) ||
        (most_directions >= 0 && matrix->directions > most_directions)) {
        printf("%s: %ld entries of %ld in %d directions\n", what, entry, (long)matrix->count,
               matrix->directions);
        check_failures++;
    }
}

/* Makes the call on `dense` and on a new sparse matrix, at three points of `fill`. */
#define CHECK_SPARSE(entry, function, count, most_directions, tolerance, ...)                      \
    do {                                                                                           \
        ad_sparse matrix = {0};                                                                    \
        for (int point = 0; point < 3; point++) {                                                  \
            move_to(point);                                                                        \
            entry(function, ad_into, dense, __VA_ARGS__);                                          \
            move_to(point);                                                                        \
            entry(function, ad_into, &matrix, __VA_ARGS__);                                        \
            check_sparse(#function, &matrix, dense, count, most_directions, tolerance);            \
        }                                                                                          \
        ad_sparse_free(&matrix);                                                                   \
    } while (0)

#endif
