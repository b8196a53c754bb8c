// One instruction of AVX has its derivative, and assembly keeps a product from being fused.
// REQUIRES: avx2, fma
// REDEFINE: %{flags} = -mavx2 -mfma -ffp-contract=fast
// RUN: %check
#include "idioms.h"

typedef double Wide __attribute__((vector_size(32)));
typedef double Pair __attribute__((vector_size(16)));

static const Wide weights = {1, -2, 3, 0.5};

/* Each lane gets a weight of its own, so that lanes or operands in the wrong order show. */
#define PACKED(name, text, lane)                                                                   \
    __attribute__((target("avx2,fma"))) static double name(const double *x) {                      \
        Wide a = {x[0], x[1], x[2], x[3]}, b = {x[1], x[2], x[3], x[0]}, c = a * b;                \
        __asm__(text : "+x"(a) : "x"(b), "x"(c));                                                  \
        a *= weights;                                                                              \
        __asm__("" : "+x"(a));                                                                     \
        return a[0] + a[1] + a[2] + a[3];                                                          \
    }                                                                                              \
    static double plain_##name(const double *x) {                                                  \
        double sum = 0;                                                                            \
        for (int i = 0; i < 4; i++) {                                                              \
            double a = x[i], b = x[(i + 1) % 4], c = a * b;                                        \
            sum += weights[i] * (lane);                                                            \
        }                                                                                          \
        return sum;                                                                                \
    }                                                                                              \
    DEFINE_IDIOM(name, plain_##name, TOL_FD)

PACKED(quotient, "vdivpd %1, %2, %0; # c over b", c / b)
PACKED(least, "vminpd %t2, %t1, %t0", fmin(b, c))
PACKED(root, "vsqrtpd %2, %0", sqrt(c))
PACKED(fused_132, "vfnmadd132pd %2, %1, %0", b - a * c)
PACKED(fused_213, "vfmadd213pd %2, %1, %0", fma(b, a, c))
PACKED(fused_231, "vfnmsub231pd %2, %1, %0", -fma(b, c, a))
PACKED(alternating, "vfmaddsub231pd %2, %1, %0", i % 2 ? b * c + a : b * c - a)

static double upper_lanes(const double *x) {
    Pair a = {x[0], x[1]}, b = {x[2], x[3]}, c;
    __asm__("vsubsd %2, %1, %0" : "=x"(c) : "x"(b), "x"(a));
    __asm__("vfmsub231sd %2, %1, %0" : "+x"(a) : "x"(b), "m"(x[3]));
    __asm__("vsqrtsd %1, %2, %0" : "=x"(b) : "x"(b), "x"(a));
    return a[0] * c[1] * b[0] / (a[1] * c[0] * b[1]);
}

static double plain_upper_lanes(const double *x) {
    return (x[2] * x[3] - x[0]) * x[3] * sqrt(x[2]) / (x[1] * (x[2] - x[0]) * x[1]);
}

DEFINE_IDIOM(upper_lanes, plain_upper_lanes, TOL_FD)

/* Both terms are 0, unless a product is fused with its subtraction. */
static double rounded_twice(double x, double square) {
    double hidden = x * x, product = x;
    __asm__("" : "+x"(hidden));
    __asm__("vmulsd %0, %0, %0" : "+x"(product));
    return (hidden - square) + (product - square);
}

int main(void) {
    check_quotient();
    check_least();
    check_root();
    check_fused_132();
    check_fused_213();
    check_fused_231();
    check_alternating();
    check_upper_lanes();
    double x = opaque(1.1), value = 1;
    double slope = __ad_fwddiff(rounded_twice, ad_primal, &value, x, 1.0, opaque(x * x), 0.0);
    check_close("slope", slope, 4 * x, TOL_EXACT);
    check_close("value", value, 0, 0);
    return check_status();
}
