// A function takes the derivative of another, and keeps its own value.
// REQUIRES: x86_64
// REDEFINE: %{flags} = %S/Inputs/library.c
// RUN: %check
#include "Inputs/rules.h"
#include "modes.h"

AD_SAME_AS(library_exp, exp);

static inline float rough_sine(float x) { return floorf(8 * sinf(x)) / 8; }
AD_SAME_AS(rough_sine, sinf);

static double third_power(double x) {
    __asm__("movsd %0, %0" : "+x"(x));
    return x * x * x;
}
AD_SAME_AS(third_power, cube);

static inline void *copy_bytes(void *to, const void *from, size_t bytes) {
    __asm__("mov %0, %0" : "+r"(to));
    return memcpy(to, from, bytes);
}
AD_SAME_AS(copy_bytes, memcpy);

static double f(const double *x) {
    double y[2];
    copy_bytes(y, x, sizeof y);
    return library_exp(y[0] * y[1]) * third_power(y[1]);
}

int main(void) {
    CHECK_MODES(f, 2);
    float y = 0;
    check_close("slope", __ad_autodiff(rough_sine, ad_primal, &y, 1.0F), cos(1), TOL_FLOAT);
    check_close("value", y, 0.75, 0);
    return check_status();
}
