// Every layer of <ad/nn.h> on random shapes gives the same on the device as on the host: its value and
// both modes, in float and in double.
// REQUIRES: adrt-cuda
// RUN: %check_cuda_nn
// RUN: env EMULATOR_ALLOW_LEAKS=1 EMULATOR_FEW_LAYOUTS=1 %t convolutions
#include "../nn/Inputs/cases.h"
#include "check.h"

#include <ad.h>

DEFINE_LAYERS(layer_of_double, double)
DEFINE_LAYERS(layer_of_float, float)

enum { ROUNDS = 8, BOTH = 2 * ALL };

/* The numbers, and then their shadows. */
static double start[BOTH], want[BOTH], got[BOTH];

/* The host's tests keep indices and single numbers where the device cannot. */
#define DEFINE_RUN(real)                                                                           \
    static void real##_layer(const Case *c, const int32_t *indices, real *v) {                     \
        if (c->layer == GATHER)                                                                    \
            ad_nn_gather(v + Y, c->x, v + X, c->axis, c->count, indices);                          \
        else if (c->layer == DOT || c->layer == SCALE || c->layer == AXPY)                         \
            ad_nn_axpy(v + Y, c->x, ad_nn_dot(v + X, c->x, v + W), v + X);                         \
        else                                                                                       \
            layer_of_##real(c, v + X, v + W, v + B, v + Y);                                        \
    }                                                                                              \
    static void run_##real(ad_nn_place place, const Case *c, bool is_reverse, double *results) {   \
        static real numbers[BOTH];                                                                 \
        for (int i = 0; i < BOTH; i++)                                                             \
            numbers[i] = (real)start[i];                                                           \
        ad_nn_use(place);                                                                          \
        real *v = ad_nn_alloc(sizeof numbers);                                                     \
        int32_t *indices = ad_nn_alloc(sizeof c->indices);                                         \
        ad_nn_upload(v, numbers, sizeof numbers);                                                  \
        ad_nn_upload(indices, c->indices, sizeof c->indices);                                      \
        if (is_reverse)                                                                            \
            __ad_autodiff(real##_layer, ad_const, c, ad_const, indices, v, v + ALL);               \
        else                                                                                       \
            __ad_fwddiff(real##_layer, ad_const, c, ad_const, indices, v, v + ALL);                \
        ad_nn_download(numbers, v, sizeof numbers);                                                \
        ad_nn_free(indices);                                                                       \
        ad_nn_free(v);                                                                             \
        for (int i = 0; i < BOTH; i++)                                                             \
            results[i] = numbers[i];                                                               \
    }

DEFINE_RUN(double)
DEFINE_RUN(float)

static void compare(const Case *c, const char *what, double tolerance) {
    int i = 0;
    while (i < BOTH - 1 && is_close(got[i], want[i], tolerance))
        i++;
    if (!is_close(got[i], want[i], tolerance))
        printf("%s, at %d: ", layer_names[c->layer], i);
    check_close(what, got[i], want[i], tolerance);
}

/* Numbers that alternate between 1 and 3 are normalised to -1 and 1. */
static void check_many_rows(void) {
    enum { ROWS = 900000 };
    static float numbers[ROWS];
    for (int i = 0; i < ROWS; i++)
        numbers[i] = i % 2 ? 3 : 1;
    ad_nn_use(AD_NN_DEVICE);
    float *x = ad_nn_alloc(sizeof numbers), *y = ad_nn_alloc(sizeof numbers);
    ad_nn_upload(x, numbers, sizeof numbers);
    ad_nn_batch_norm(y, AD_SHAPE(ROWS, 1), x, NULL, NULL, 0);
    ad_nn_download(numbers, y + ROWS - 2, 2 * sizeof *y);
    check_array("many rows", (double[]){numbers[0], numbers[1]}, (double[]){-1, 1}, 2, TOL_FLOAT);
}

/* With an argument, it checks only convolutions. */
int main(int count, __attribute__((unused)) char **arguments) {
    srand48(1);
    if (count == 1)
        check_many_rows();
    for (int round = count > 1 ? ROUNDS * LAYERS : 0; round < ROUNDS * LAYERS + 4 * ROUNDS;
         round++) {
        Case c = draw_case(round < ROUNDS * LAYERS ? round % LAYERS : CONV);
        draw_numbers(start, BOTH);
        for (int is_reverse = 0; is_reverse < 2; is_reverse++) {
            run_double(AD_NN_HOST, &c, is_reverse, want);
            run_double(AD_NN_DEVICE, &c, is_reverse, got);
            compare(&c, is_reverse ? "adjoint" : "tangent", TOL_EXACT);
            run_float(AD_NN_DEVICE, &c, is_reverse, got);
            compare(&c, is_reverse ? "adjoint in float" : "tangent in float", TOL_FLOAT);
        }
    }
    return check_status();
}
