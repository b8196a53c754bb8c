/* A nest of two loops, whose outer one is contiguous in memory, with the loops interchanged. Such a product of a
 * matrix and a vector is over too soon to pay for planning. So the plugin passes its strides as constants where
 * it can, and LLVM vectorises what is left. */
#include "runtime/contraction/contraction.h"
#include "runtime/failure.h"

#include <stdbool.h>
#include <stdlib.h>

/* Null unless the nest is to run interchanged. */
INLINED char *__ad_cells_take(char *small_cells, int64_t bytes, int64_t count, bool may_run) {
    enum { SHORTEST_ROW = 8 };
    if (!may_run || count < SHORTEST_ROW)
        return NULL;
    return bytes <= SMALL_CELLS ? small_cells : malloc((size_t)bytes);
}

INLINED void __ad_cells_release(const char *small_cells, char *cells) {
    if (cells != small_cells)
        free(cells);
}

/* Each operand has the stride of the new outer loop, and then that of the inner one. */
#define DEFINE_INTERCHANGED(Real)                                                                  \
    typedef Real __attribute__((aligned(1), may_alias)) Real##_number;                             \
                                                                                                   \
    static INLINED inline void add_row_of_##Real(                                                  \
        int64_t flags, Real scale, int64_t count, const char *restrict left, int64_t left_step,    \
        const char *restrict right, int64_t right_step, char *restrict sum, int64_t sum_step) {    \
        Real total = 0;                                                                            \
        bool descends = left_step < 0 || right_step < 0 || sum_step < 0;                           \
        for (int64_t step = 0; step < count; step++) {                                             \
            int64_t i = descends ? count - 1 - step : step;                                        \
            Real a = *(const Real##_number *)(left + i * left_step);                               \
            Real##_number *place = (Real##_number *)(sum + i * sum_step);                          \
            if (flags & IS_COPY) {                                                                 \
                *place = a;                                                                        \
                continue;                                                                          \
            }                                                                                      \
            Real b = *(const Real##_number *)(right + i * right_step);                             \
            bool vanishes = (flags & IS_GUARDED) != 0 && ((a == 0) | (b == 0) | (scale == 0));     \
            a *= scale;                                                                            \
            if (flags & IS_ORDERED) {                                                              \
                *place = a * b + *place;                                                           \
            } else {                                                                               \
                _Pragma("clang fp reassociate(on)") Real product = a * b;                          \
                if (sum_step)                                                                      \
                    *place += vanishes ? 0 : product;                                              \
                else                                                                               \
                    total += vanishes ? 0 : product;                                               \
            }                                                                                      \
        }                                                                                          \
        if (!sum_step)                                                                             \
            *(Real##_number *)sum += total;                                                        \
    }                                                                                              \
                                                                                                   \
    INLINED void __ad_interchanged_##Real(                                                         \
        int64_t flags, Real scale, int64_t rows, int64_t count, const char *left,                  \
        int64_t left_row, int64_t left_step, const char *right, int64_t right_row,                 \
        int64_t right_step, char *sum, int64_t sum_row, int64_t sum_step) {                        \
        for (int64_t row = 0; row < rows; row++)                                                   \
            add_row_of_##Real(flags, scale, count, left + row * left_row, left_step,               \
                              right + row * right_row, right_step, sum + row * sum_row, sum_step); \
    }

DEFINE_INTERCHANGED(float)
DEFINE_INTERCHANGED(double)
