// Loops that run zero times or once, with bounds that make a careless tape size negative.
// RUN: %check
#include "modes.h"

#include <limits.h>

static int rows, columns;

static double nest(const double *x) {
    double y = x[0] * x[1];
    for (int i = 0; i < rows; i++) {
        for (int j = i; j < columns; j++)
            y = sin(y) * x[j] + x[i];
        y *= y;
    }
    return y;
}

static double product(const double *x, int n) {
    double p = 1;
    for (int i = 0; i < n; i++)
        p *= x[i] * x[0];
    return p;
}

/* The bounds of an empty range may lie further apart than their type can count. */
static double shifted_ranges(double x, long low, long high, int n) {
    double product = x;
    for (long i = 0; i < n; i++)
        for (long c = low + i; c < high + i; c++)
            if ((product *= x) > 1e6)
                break;
    return product;
}

int main(void) {
    check_close("far apart", __ad_autodiff(shifted_ranges, 3.0, LONG_MAX - 9, LONG_MIN, 4), 1, 0);
    check_close("near", __ad_autodiff(shifted_ranges, 2.0, 5, 7, 2), 80, 0);
    for (rows = -1; rows <= 3; rows++)
        for (columns = -2; columns <= 2; columns++)
            CHECK_MODES(nest, 3);

    /* No load or adjoint add may be moved out of a loop that does not run. */
    double *none = NULL, y = 0;
    __ad_autodiff(product, ad_primal, &y, ad_dup, none, none, opaque_int(0));
    check_close("empty product", y, 1, 0);
    check_close("its tangent", __ad_fwddiff(product, ad_dup, none, none, opaque_int(0)), 0, 0);
    return check_status();
}
