/* A flow in a periodic square, by its vorticity w: w_t + u . grad w = viscosity laplace w.
 * Derivatives in space are taken on Fourier modes, and products on the grid. Nothing here knows of libad. */
#ifndef FLOW_H
#define FLOW_H

#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int side, points, modes, steps;
    double dt, viscosity;
    double *grid, *velocity, *advection;         /* of `points` numbers */
    double complex *spectrum, *state, *midpoint; /* of `modes` */
    fftw_plan to_modes, to_grid;                 /* between `grid` and `spectrum` */
} Flow;

static inline Flow *new_flow(int side, int steps, double duration, double viscosity) {
    int points = side * side, modes = side * (side / 2 + 1);
    Flow *flow = malloc(sizeof *flow);
    if (!flow)
        abort();
    *flow = (Flow){side, points, modes, steps, duration / steps, .viscosity = viscosity};
    flow->grid = fftw_alloc_real(points);
    flow->velocity = fftw_alloc_real(points);
    flow->advection = fftw_alloc_real(points);
    flow->spectrum = fftw_alloc_complex(modes);
    flow->state = fftw_alloc_complex(modes);
    flow->midpoint = fftw_alloc_complex(modes);
    flow->to_modes = fftw_plan_dft_r2c_2d(side, side, flow->grid, flow->spectrum, FFTW_ESTIMATE);
    flow->to_grid = fftw_plan_dft_c2r_2d(side, side, flow->spectrum, flow->grid, FFTW_ESTIMATE);
    return flow;
}

static inline void free_flow(Flow *flow) {
    fftw_destroy_plan(flow->to_grid);
    fftw_destroy_plan(flow->to_modes);
    fftw_free(flow->midpoint);
    fftw_free(flow->state);
    fftw_free(flow->spectrum);
    fftw_free(flow->advection);
    fftw_free(flow->velocity);
    fftw_free(flow->grid);
    free(flow);
}

typedef struct {
    int along[2], square;
} Wave;

static inline Wave wave_of(const Flow *flow, int mode) {
    int half = flow->side / 2, row = mode / (half + 1);
    int x = row > half ? row - flow->side : row, y = mode % (half + 1);
    return (Wave){{x, y}, x * x + y * y};
}

/* Leaves in `grid` the slope of the vorticity along an axis, or of the stream function. */
static inline void slope(Flow *flow, const double complex *w, int axis, int of_stream) {
    for (int mode = 0; mode < flow->modes; mode++) {
        Wave k = wave_of(flow, mode);
        double factor = k.along[axis] / (of_stream && k.square ? k.square : 1.0);
        flow->spectrum[mode] = factor * (I * creal(w[mode]) - cimag(w[mode]));
    }
    fftw_execute(flow->to_grid);
}

/* next = state + dt (the rate of change at w). The top third of the modes would alias, and gets no advection. */
static inline void advance(Flow *flow, const double complex *w, double dt, double complex *next) {
    memset(flow->advection, 0, flow->points * sizeof(double));
    for (int axis = 0; axis < 2; axis++) {
        slope(flow, w, 1 - axis, 1);
        memcpy(flow->velocity, flow->grid, flow->points * sizeof(double));
        slope(flow, w, axis, 0);
        for (int i = 0; i < flow->points; i++)
            flow->advection[i] += (axis ? -1 : 1) * flow->velocity[i] * flow->grid[i];
    }
    fftw_execute_dft_r2c(flow->to_modes, flow->advection, flow->spectrum);
    for (int mode = 0; mode < flow->modes; mode++) {
        Wave k = wave_of(flow, mode);
        double weight = 9 * k.square < flow->points ? 1.0 / flow->points : 0;
        next[mode] = flow->state[mode] -
                     dt * (weight * flow->spectrum[mode] + flow->viscosity * k.square * w[mode]);
    }
}

/* By the midpoint rule. Leaves the final vorticity in `grid`. */
static inline void simulate(Flow *flow, const double *start) {
    for (int i = 0; i < flow->points; i++)
        flow->grid[i] = start[i] / flow->points;
    fftw_execute(flow->to_modes);
    memcpy(flow->state, flow->spectrum, flow->modes * sizeof *flow->state);
    for (int step = 0; step < flow->steps; step++) {
        advance(flow, flow->state, flow->dt / 2, flow->midpoint);
        advance(flow, flow->midpoint, flow->dt, flow->state);
    }
    memcpy(flow->spectrum, flow->state, flow->modes * sizeof *flow->state);
    fftw_execute(flow->to_grid);
}

static inline double squared_distance(int count, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

/* How far the flow from this start ends from the observed one. */
static inline double misfit(Flow *flow, const double *start, const double *observed) {
    simulate(flow, start);
    return squared_distance(flow->points, flow->grid, observed);
}

/* Two vortices of one sign, which wind around each other. */
static inline double vortex_pair(double x, double y) {
    return 4 * exp(3 * (cos(x - 2.2) + cos(y - M_PI) - 2)) +
           3 * exp(3 * (cos(x - 4.1) + cos(y - M_PI) - 2));
}

#endif
