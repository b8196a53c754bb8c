// The rules spell each name as the program does, and take a complex result in either way. Debian has
// no such builds, so the objects are renamed for the one that it has.
// REQUIRES: openblas64
// DEFINE: %{c} =
// DEFINE: %{fortran} =
// DEFINE: %{run} = %clang_ad -DC=%{c} -DFORTRAN=%{fortran} -c %s -o %t.o && \
// DEFINE:   llvm-nm --undefined-only --just-symbol-name %t.o | grep -E '^(cblas_)?[dz][a-z]+' > %t.names && \
// DEFINE:   not grep -vxE 'cblas_[a-z]+%{c}|[a-z][a-z2]+%{fortran}' %t.names && \
// DEFINE:   sed -E 's/^(cblas_[a-z]+).*/& \1/; t; s/^([a-z2]+).*/& \1_/' %t.names > %t.renaming && \
// DEFINE:   llvm-objcopy --redefine-syms %t.renaming %t.o && %clang %t.o %openblas64 -lm -o %t && %t
// RUN: %{run}
// REDEFINE: %{c} = 64_
// REDEFINE: %{fortran} = _64_
// RUN: %{run}
// REDEFINE: %{c} = _64
// RUN: %{run}
// REDEFINE: %{fortran} = _64
// RUN: %{run}
#include "modes.h"

#include <complex.h>

#define PASTED(a, b) a##b
#define NAME(stem, ending) PASTED(stem, ending)

double NAME(cblas_ddot, C)(long n, const double *x, long incx, const double *y, long incy);
void NAME(dgesv, FORTRAN)(const long *n, const long *nrhs, double *a, const long *lda, long *pivots,
                          double *b, const long *ldb, long *info);
void NAME(zdotc, FORTRAN)(double complex *result, const long *n, const double complex *x,
                          const long *incx, const double complex *y, const long *incy);

static double solved(const double *x) {
    double a[4] = {x[0], 3 + x[1], 3 + x[2], x[3]}, b[2] = {x[4], 1};
    long n = 2, one = 1, pivots[2], info = 0;
    NAME(dgesv, FORTRAN)(&n, &one, a, &n, pivots, b, &n, &info);
    return NAME(cblas_ddot, C)(2, b, 1, b, 1);
}

/* It is never called as it stands, since this library would not take the result. */
static double overlap(double x) {
    double complex u[2] = {__builtin_complex(x, 1.0), 2}, v[2] = {3, __builtin_complex(0.0, x)},
                   sum;
    NAME(zdotc, FORTRAN)(&sum, &(long){2}, u, &(long){1}, v, &(long){1});
    return creal(sum) * cimag(sum);
}

int main(void) {
    CHECK_MODES(solved, 5);
    check_close("hidden result, reverse", __ad_autodiff(overlap, 2.0), 12 * 2 - 9, TOL_EXACT);
    check_close("hidden result, forward", __ad_fwddiff(overlap, 2.0, 1.0), 12 * 2 - 9, TOL_EXACT);
    return check_status();
}
