// float and narrow integer parameters, given values of other types, are converted as in a plain
// call.
// RUN: %check
#include <ad.h>

#include "check.h"

__attribute__((noinline)) static float wave(float amplitude, short k, float phase) {
    return amplitude * amplitude * sinf(k * phase);
}

static double wave_in_double(const double *p) { return p[0] * p[0] * sin(3 * p[1]); }

int main(void) {
    double p[2] = {opaque(2), opaque(0.25)};
    double want[2] = {2 * p[0] * sin(3 * p[1]), 3 * p[0] * p[0] * cos(3 * p[1])};
    check_closed_form(want, wave_in_double, p, 2);

    float a = (float)p[0], phase = (float)p[1];
    short k = (short)opaque_int(3);
    check_close("float arguments", __ad_autodiff(wave, ad_out, a, k, ad_const, phase), want[0],
                TOL_FLOAT);
    check_close("int for a float, long for a short",
                __ad_autodiff(wave, ad_const, 2, 3L, ad_out, p[1]), want[1], TOL_FLOAT);
    check_close("forward", __ad_fwddiff(wave, ad_dup, a, 1.0f, k, ad_dup, phase, 2.0),
                want[0] + 2 * want[1], TOL_FLOAT);
    return check_status();
}
