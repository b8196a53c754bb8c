// Blocks with many products run without guards. Zero times an infinite partial must still be zero,
// whether the result is stored, carried to the next iteration or returned.
// RUN: %check
#include "modes.h"

static void roots(int n, const double *x, double *y) {
    double carried = 1;
    for (int i = 0; i < n; i++) {
        const double *p = x + 2 * i;
        y[i] = carried * sqrt(p[0]) * p[1] + sin(p[1]) * p[1];
        carried *= p[1];
    }
}

static double first_of(double a, double b, double c, int which) {
    double both[] = {a * b * c * c, log(a) * sqrt(a) * b * c};
    return both[which];
}

/* The derivative of the root cancels in one sum, and is also a result of its own. */
static void cancels(const double *restrict x, double *restrict y) {
    double root = sqrt(x[0]);
    y[0] = root;
    y[1] = (x[1] * x[2] + root) - root;
}

static void cancels_backwards(const double *restrict x, double *restrict y) {
    double a = x[0], b = x[1], c = x[2], d = x[3];
    y[0] = sqrt((a + b) + (c - b));
    y[1] = d * b * sin(d);
}

static void check_cancelled_terms(void) {
    double zero = opaque(0), one = opaque(1), y[2], ty[2], dx[4] = {0};
    double x[] = {zero, opaque(2), zero, opaque(3)};
    __ad_fwddiff(cancels, x, (double[]){opaque(0), zero, one, zero}, y, ty);
    check_array("cancelled tangent", ty, (double[]){0, 2}, 2, 0);
    __ad_autodiff(cancels_backwards, x, dx, y, (double[]){opaque(0), one});
    check_array("cancelled adjoint", dx, (double[]){0, 3 * sin(3), 0, 2 * sin(3) + 6 * cos(3)}, 4,
                1e-14);
}

int main(void) {
    double x[] = {4, 2, 0, 3, 9, 5}, dx[6] = {0}, y[3], dy[] = {1, 0, 1};
    __ad_autodiff(roots, opaque_int(3), x, dx, y, dy);
    double expected[] = {0.5, 2 + 45 + 2 * cos(2) + sin(2), 0, 30, 5, 18 + 5 * cos(5) + sin(5)};
    check_array("adjoint", dx, expected, 6, 1e-14);

    double tx[] = {1, 0, 0, 0, 0, 0}, ty[3];
    __ad_fwddiff(roots, opaque_int(3), x, tx, y, ty);
    check_array("tangent", ty, (double[]){0.5, 0, 0}, 3, 1e-14);

    double seeded[] = {0, 1, 0}, steep[6] = {0};
    __ad_autodiff(roots, opaque_int(3), x, steep, y, seeded);
    check_true("a true infinity stays", steep[2] == INFINITY && steep[0] == 0);

    check_close("returned",
                __ad_autodiff(first_of, opaque(0), ad_const, 2.0, ad_const, 3.0, opaque_int(0)), 18,
                0);
    check_cancelled_terms();
    return check_status();
}
