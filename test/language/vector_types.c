// Vector arithmetic, splats, shuffles that repeat or drop lanes, and lanes chosen at run time.
// RUN: %check
#include "modes.h"

typedef double pair __attribute__((vector_size(16)));
typedef double quad __attribute__((ext_vector_type(4)));
typedef float float_pair __attribute__((vector_size(8)));

NOINLINE static pair twist(pair a, pair b) { return a * __builtin_shufflevector(a, b, 3, 0) / b; }

static double lanes(const double *x) {
    pair a = {x[0], x[1]}, b = {x[2], 2};
    for (int i = 0; i < opaque_int(3); i++) {
        a = twist(a, b) + x[3] / 4;
        b[i % 2] += a[1 - i % 2];
    }
    return a[0] * b[opaque_int(1)];
}

static void swizzles(double *v) {
    quad q;
    memcpy(&q, v, sizeof q);
    q.xz = q.yy * q.wx;
    q = q > 0.7 ? q * q.xxxx : -q;
    q += __builtin_elementwise_sqrt(__builtin_elementwise_abs(q));
    memcpy(v, &q, sizeof q);
}

static double converts(const double *x) {
    float_pair narrow = __builtin_convertvector((pair){x[0], x[1]}, float_pair);
    pair wide = __builtin_convertvector(narrow * narrow, pair);
    return wide[0] - 2 * wide[1];
}

static double converts_reference(const double *x) { return x[0] * x[0] - 2 * x[1] * x[1]; }

/* These lanes are 10 bytes apart in memory, and not 16 as in an array. */
typedef long double wide_pair __attribute__((vector_size(2 * sizeof(long double))));
wide_pair weights = {2, 5};

static double wide_lanes(const double *x) {
    wide_pair product = weights * (wide_pair){x[0], x[1]} * (long double)x[0];
    return (double)(product[0] + product[1]);
}

int main(void) {
    CHECK_MODES(lanes, 4);
    CHECK_MODES_IN_PLACE(swizzles, 4);
    CHECK_MODES_LIKE(converts, converts_reference, any_point(), 2, TOL_FLOAT);
    CHECK_MODES(wide_lanes, 2);
    return check_status();
}
