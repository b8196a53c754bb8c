// Partials that are infinite or NaN raise no SIGFPE, wherever LLVM would move them, and the traps are on
// again afterwards. They are turned on in another file, or for SSE alone.
// REQUIRES: x86_64
// RUN: %clang -DLIBRARY -c %s -o %t.o
// REDEFINE: %{flags} = %t.o
// RUN: %check
// RUN: not --crash %t afterwards
// RUN: %clang_ad -O3 -DSSE_ALONE %s -lm -o %t && %t && not --crash %t afterwards
#define _GNU_SOURCE
#include <fenv.h>

#ifdef LIBRARY
void enable_traps(void) { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); }
#else
#include "modes.h"

#if defined(SSE_ALONE) && defined(__SSE__)
#include <xmmintrin.h>
static void enable_traps(void) {
    _MM_SET_EXCEPTION_MASK(_MM_MASK_MASK & ~(_MM_MASK_INVALID | _MM_MASK_DIV_ZERO));
}
#elif defined(SSE_ALONE)
static void enable_traps(void) { feenableexcept(FE_INVALID | FE_DIVBYZERO); }
#else
void enable_traps(void);
#endif

static double root(double x) { return sqrt(x); }
static long double long_root(long double x) { return sqrtl(x); }
static double slope(double x) { return __ad_autodiff(root, x); }
static double ratio(double x, double y) { return y != 0 ? x / y : x; }

static void norms(const double *x, double *y) {
    for (int i = 0; i < opaque_int(2); i++)
        y[i] = sqrt(x[i] * x[i]) + hypot(x[0], x[1]) * x[i] + 3 * x[i];
}

NOINLINE static double returned(double x) { return __ad_fwddiff(root, x, 1.0); }

int main(int argc, char **argv) {
    (void)argv;
    double zero = opaque(0), x[2] = {zero, zero}, dx[2] = {0}, y[2], dy[2] = {1, 1}, matrix[4];
    enable_traps();
    check_true("a result that could sink", returned(zero) == INFINITY);
    for (int i = 0; i < opaque_int(2); i++)
        check_true("a partial that could be hoisted", __ad_autodiff(root, zero) == INFINITY);
    check_true("x87", __ad_autodiff(long_root, zero) == INFINITY);
    check_true("nested", __ad_fwddiff(slope, zero, 1.0) == -INFINITY);
    check_close("a branch around a division", __ad_autodiff(ratio, 2.0, ad_const, zero), 1, 0);
    __ad_reverse(norms, __ad_augment(norms, x, dx, y, dy), x, dx, y, dy);
    check_array("split", dx, (double[]){3, 3}, 2, 0);
    __ad_jacobian(norms, ad_into, matrix, ad_input, x, 2, ad_output, y, 2);
    check_array("Jacobian", matrix, (double[]){3, 0, 0, 3}, 4, 0);
    if (argc > 1)
        opaque(1 / opaque(0));
    return check_status();
}
#endif
