/* Recovers the conductivity of a plate from a film of its temperature, on up to SIDE ranks.
 *
 *     clang-22 -O2 -fopenmp -fplugin=libad.so recover.c $(pkg-config --cflags --libs mpi-c) -lm
 *     mpirun -n 2 ./a.out
 */
#include <ad.h>
#include <stdio.h>

#include "heat.h"

enum { SIDE = 24, STEPS = 20, STEPS_PER_FRAME = 4, ITERATIONS = 120 };

static double total_squared_distance(const Strip *strip, const double *a, const double *b) {
    double sum = squared_distance(strip, a, b);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* Adam, on the strip's own cells. `moments` has two fields. */
static void descend(const Strip *strip, int iteration, const double *gradient, double *moments,
                    double *k) {
    long width = strip->side + 2;
    double *mean = moments, *square = moments + field_size(strip);
    double step = 0.05 * sqrt(1 - pow(0.99, iteration)) / (1 - pow(0.8, iteration));
    for (long i = 1; i <= strip->rows; i++)
        for (long c = i * width + 1; c < (i + 1) * width - 1; c++) {
            mean[c] += 0.2 * (gradient[c] - mean[c]);
            square[c] += 0.01 * (gradient[c] * gradient[c] - square[c]);
            k[c] -= step * mean[c] / (sqrt(square[c]) + 1e-3);
        }
}

int main(int argc, char **argv) {
    int rank = 0, threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Strip strip = own_strip(SIDE, STEPS, STEPS_PER_FRAME);
    double *truth = new_fields(&strip, 1), *k = new_fields(&strip, 1);
    double *gradient = new_fields(&strip, 1), *moments = new_fields(&strip, 2);
    sample(&strip, with_inclusion, truth);
    sample(&strip, uniform, k);
    double *frames = film(&strip, truth, hot_and_cold);

    for (int iteration = 0; iteration <= ITERATIONS; iteration++) {
        /* Every rank holds the misfit, so one of them seeds it. */
        double value = 0;
        memset(gradient, 0, field_size(&strip) * sizeof *gradient);
        __ad_autodiff(misfit, ad_primal, &value, ad_seed, rank == 0, ad_const, &strip, k, gradient,
                      ad_const, frames);
        double error = sqrt(total_squared_distance(&strip, k, truth)) / SIDE;
        if (rank == 0 && iteration % 40 == 0)
            printf("iteration %3d: misfit %.2e, conductivity off by %.4f (rms)\n", iteration, value,
                   error);
        descend(&strip, iteration + 1, gradient, moments, k);
    }

    free(frames);
    free(moments);
    free(gradient);
    free(k);
    free(truth);
    MPI_Finalize();
    return 0;
}
