/* Recovers the start of a pseudo-spectral flow from its end. The solver made its plans long before the
 * entry call, and goes in as a context.
 *
 *     clang-22 -O2 -fplugin=build/libad.so examples/vortices/recover.c -lfftw3 -lm
 */
#include <ad.h>
#include <stdio.h>

#include "flow.h"

#ifndef SIDE
#define SIDE 48
#endif

enum { POINTS = SIDE * SIDE, STEPS = SIDE, ITERATIONS = 120 };

/* Barzilai and Borwein's length for the next step, from how the last one changed the gradient. */
static double step_length(double last, const double *gradient, const double *last_gradient) {
    double along = 0;
    for (int i = 0; i < POINTS; i++)
        along += last_gradient[i] * (last_gradient[i] - gradient[i]);
    return along > 0 ? last * along / squared_distance(POINTS, gradient, last_gradient) : last;
}

int main(void) {
    static double truth[POINTS], observed[POINTS], start[POINTS];
    static double gradient[POINTS], last_gradient[POINTS];
    Flow *flow = new_flow(SIDE, STEPS, 1.5, 0.005);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            truth[i * SIDE + j] = vortex_pair(2 * M_PI * i / SIDE, 2 * M_PI * j / SIDE);
    simulate(flow, truth);
    memcpy(observed, flow->grid, sizeof observed);
    memcpy(start, observed, sizeof start);

    double length = 0.1;
    for (int iteration = 0; iteration <= ITERATIONS; iteration++) {
        double value = 0;
        memcpy(last_gradient, gradient, sizeof gradient);
        memset(gradient, 0, sizeof gradient);
        __ad_autodiff(misfit, ad_primal, &value, ad_context, flow, start, gradient, ad_const,
                      observed);
        if (iteration % 40 == 0)
            printf("iteration %3d: misfit %.2e, start off by %.5f (rms)\n", iteration, value,
                   sqrt(squared_distance(POINTS, start, truth) / POINTS));
        length = step_length(length, gradient, last_gradient);
        for (int i = 0; i < POINTS; i++)
            start[i] -= length * gradient[i];
    }

    free_flow(flow);
    return 0;
}
