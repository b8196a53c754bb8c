/* The kernels of kernels.h as the host launches them, which gives each a tangent and an adjoint of that kind. */
#ifndef LAUNCHED_H
#define LAUNCHED_H

#include "kernels.h"

#define DEFINE_LAUNCH(name, block)                                                                 \
    static void name##_launch(unsigned columns, unsigned rows, int n, const float *a,              \
                              const float *b, float *y) {                                          \
        name##_plain<<<dim3(columns, rows), block>>>(n, a, b, y);                                  \
    }                                                                                              \
    void name##_launched(bool is_reverse, dim3 grid, int n, PAIRS) {                               \
        if (is_reverse)                                                                            \
            __ad_autodiff(name##_launch, grid.x, grid.y, n, a, da, b, db, y, dy);                  \
        else                                                                                       \
            __ad_fwddiff(name##_launch, grid.x, grid.y, n, a, da, b, db, y, dy);                   \
    }

typedef void Launched(bool is_reverse, dim3 grid, int n, PAIRS);

DEFINE_LAUNCH(elementwise, BLOCK)
DEFINE_LAUNCH(stencil, BLOCK)
DEFINE_LAUNCH(product, dim3(TILE, TILE))
DEFINE_LAUNCH(reduction, BLOCK)
DEFINE_LAUNCH(nbody, BLOCK)

#endif
