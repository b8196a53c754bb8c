/* A compressible neo-Hookean solid, as a finite element code calls it at each quadrature point. Only
 * the energy is written down: the stress is its gradient, and the tangent is forward over reverse. */
#ifndef NEO_HOOKE_H
#define NEO_HOOKE_H

#include <ad.h>
#include <math.h>
#include <string.h>

typedef double Tensor[3][3];

struct material {
    double mu, lambda;
};

static double determinant(const Tensor a) {
    return a[0][0] * (a[1][1] * a[2][2] - a[1][2] * a[2][1]) -
           a[0][1] * (a[1][0] * a[2][2] - a[1][2] * a[2][0]) +
           a[0][2] * (a[1][0] * a[2][1] - a[1][1] * a[2][0]);
}

/* Of the deformation gradient f, by way of the right Cauchy-Green tensor. */
static double energy(const struct material *m, const Tensor f) {
    Tensor c = {{0}};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++)
                c[i][j] += f[k][i] * f[k][j];
    double trace = c[0][0] + c[1][1] + c[2][2], log_volume = log(determinant(c)) / 2;
    return m->mu * ((trace - 3) / 2 - log_volume) + m->lambda / 2 * log_volume * log_volume;
}

static void first_piola(const struct material *m, const Tensor f, Tensor stress) {
    memset(stress, 0, sizeof(Tensor));
    __ad_autodiff(energy, ad_const, m, ad_dup, f, stress);
}

/* tangent[k][l] is the derivative of the stress by f[k][l]. */
#ifndef BY_COLUMNS
static void respond(const struct material *m, const Tensor f, Tensor stress, Tensor tangent[3][3]) {
    __ad_jacobian(first_piola, ad_into, &tangent[0][0][0][0], ad_strides, 0, 1, 9, m, ad_input, f,
                  9, ad_output, stress, 9);
}
#else
static void respond(const struct material *m, const Tensor f, Tensor stress, Tensor tangent[3][3]) {
    for (int k = 0; k < 3; k++)
        for (int l = 0; l < 3; l++) {
            Tensor direction = {{0}};
            direction[k][l] = 1;
            __ad_fwddiff(first_piola, ad_const, m, ad_dup, f, direction, ad_dup, stress,
                         tangent[k][l]);
        }
}
#endif

#endif
