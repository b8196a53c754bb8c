/* Checks a function under ad_width, in forward, reverse and split mode, against finite differences
 * of plain calls. No direction is a multiple of another, so lanes that are mixed up show. */
#ifndef WIDTHS_H
#define WIDTHS_H

#include "modes.h"

enum { MAX_WIDTH = 100 };

/* One shadow for each direction. */
typedef struct {
    int n, width;
    double x[MAX_INPUTS], dx[MAX_WIDTH][MAX_INPUTS];
} Lanes;

static inline double lane_value(int lane, int i) { return sin(1 + lane * (i + 1.5) + i); }

static inline Lanes lanes(int n, int width) {
    Lanes l = {.n = n, .width = width};
    memcpy(l.x, any_point(), sizeof l.x);
    for (int k = 0; k < width; k++)
        for (int i = 0; i < n; i++)
            l.dx[k][i] = lane_value(k, i);
    return l;
}

/* Compares with the Jacobian of `f`, or with its transpose, times each direction. */
static inline void check_lanes(const char *mode, const Lanes *l, void (*f)(double *),
                               int transposed) {
    double jacobian[MAX_INPUTS][MAX_INPUTS];
    selected.function = f;
    selected.n = l->n;
    for (int i = 0; i < l->n; i++) {
        selected.output = i;
        check_close("output", l->x[i], selected_output(any_point()), TOL_EXACT);
        fd_gradient(selected_output, any_point(), l->n, jacobian[i]);
    }
    for (int k = 0; k < l->width; k++) {
        double want[MAX_INPUTS] = {0};
        for (int i = 0; i < l->n; i++)
            for (int j = 0; j < l->n; j++)
                want[i] += (transposed ? jacobian[j][i] : jacobian[i][j]) * lane_value(k, j);
        int failures_before = check_failures;
        check_array(mode, l->dx[k], want, l->n, TOL_FD);
        if (check_failures > failures_before)
            printf("  in direction %d of %d\n", k, l->width);
    }
}

#define LANE_ARGUMENTS(l, width) ad_width, width, ad_dupv, sizeof *l.dx, l.x, l.dx[0]

/* Checks `void f(double *v)`, for which each element of `v` is an input and an output. */
#define CHECK_WIDTH(f, n, width)                                                                   \
    do {                                                                                           \
        Lanes forward = lanes(n, width), reverse = forward, split = forward;                       \
        __ad_fwddiff(f, LANE_ARGUMENTS(forward, width));                                           \
        check_lanes(#f ", forward", &forward, f, 0);                                               \
        __ad_autodiff(f, LANE_ARGUMENTS(reverse, width));                                          \
        check_lanes(#f ", reverse", &reverse, f, 1);                                               \
        ad_tape *tape = __ad_augment(f, LANE_ARGUMENTS(split, width));                             \
        Lanes between = split;                                                                     \
        fill(split.x, n, 9);                                                                       \
        __ad_reverse(f, tape, LANE_ARGUMENTS(split, width));                                       \
        memcpy(split.x, between.x, sizeof split.x);                                                \
        check_lanes(#f ", split", &split, f, 1);                                                   \
    } while (0)

#endif
