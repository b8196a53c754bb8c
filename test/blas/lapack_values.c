// Inside a derivative LAPACK gives the values of a plain call, and takes matrices that turn out constant.
// REQUIRES: openblas, lapacke
// RUN: %clang_ad -O1 %s -llapacke %openblas -lm -o %t && env OPENBLAS_NUM_THREADS=1 %t
#include "check.h"

#include <ad.h>
#include <complex.h>
#include <lapacke.h>
#include <string.h>

enum { N = 3, LEAD = 4, SIZE = 2 * LEAD * LEAD, ROUTINES = 15 };

static double run(double x, int routine, int layout, double *a, double *b) {
    int pivots[N] = {2, 2, 3}, supports[2 * N], found = 0;
    double *second = b + SIZE / 2, w[N];
    switch (routine) {
    case 0:
        LAPACKE_dgeqrf(layout, LEAD, N, a, LEAD, b);
        LAPACKE_dormqr(layout, 'R', 'T', N, LEAD, N, a, LEAD, b, second, LEAD);
        LAPACKE_dorgqr(layout, LEAD, N, N, a, LEAD, b);
        break;
    case 1:
        LAPACKE_dgels(layout, 'N', LEAD, N, 2, a, LEAD, b, LEAD);
        break;
    case 2:
        LAPACKE_dgels(layout, 'N', N, LEAD, 2, a, LEAD, b, LEAD);
        break;
    case 3:
        LAPACKE_dgetri(layout, N, a, LEAD, pivots);
        break;
    case 4:
        LAPACKE_dpotri(layout, 'U', N, a, LEAD);
        break;
    case 5:
        LAPACKE_dtrtri(layout, 'U', 'N', N, a, LEAD);
        break;
    case 6:
        LAPACKE_dsysv(layout, 'U', N, 2, a, LEAD, pivots, b, LEAD);
        break;
    case 7:
        LAPACKE_dgtsv(layout, N, 2, a, a + 4, a + 8, b, LEAD);
        break;
    case 8:
        LAPACKE_dptsv(layout, 2, 2, a + 4, a + 8, b, LEAD);
        break;
    case 9:
        LAPACKE_dgbsv(layout, N, 1, 1, 2, a, LEAD, pivots, b, LEAD);
        break;
    case 10:
        LAPACKE_dgesvd(layout, 'O', 'S', LEAD, N, a, LEAD, second, NULL, LEAD, b, LEAD, w);
        break;
    case 11:
        LAPACKE_dgesdd(layout, 'O', N, LEAD, a, LEAD, second, b, LEAD, NULL, LEAD);
        break;
    case 12:
        LAPACKE_dsyevr(layout, 'V', 'I', 'U', N, a, LEAD, 0, 0, 1, 2, 0, &found, second, b, LEAD,
                       supports);
        memset(a, 0, SIZE * sizeof *a);
        break;
    case 13:
        LAPACKE_zheev(layout, 'V', 'U', N, (double complex *)a, LEAD, b);
        break;
    default:
        LAPACKE_dlacpy(layout, 'A', N, N, a, LEAD, b, LEAD);
        LAPACKE_dlaswp(layout, N, b, LEAD, 1, 2, pivots, 1);
        LAPACKE_dlaset(layout, 'U', N, N, 0, 1, a, LEAD);
    }
    return x * (a[5] + b[1] + second[1] + LAPACKE_dlange(layout, 'F', N, N, a, LEAD));
}

/* By columns, the first is already triangular. */
static void start(double *v) {
    for (int i = 0; i < 2 * SIZE; i++)
        v[i] = i > 0 && i < LEAD ? 0 : sin(i * i) + (i % (LEAD + 1) ? 0 : 3);
    v[4] = 2, v[1 + SIZE] = 1;
}

static void check_case(int routine, int layout, int is_reverse, int is_constant) {
    double want[2 * SIZE], got[2 * SIZE], shadow[2 * SIZE] = {0}, *d = is_constant ? got : shadow;
    start(want), start(got);
    double value = run(1, routine, layout, want, want + SIZE);
#define ARRAYS routine, layout, ad_dup, got, d, ad_dup, got + SIZE, d + SIZE
    double slope = is_reverse ? __ad_autodiff(run, ad_runtime_activity, 1.0, ARRAYS)
                              : __ad_fwddiff(run, ad_runtime_activity, 1.0, 1.0, ARRAYS);
    int before = check_failures;
    if (is_reverse || is_constant)
        check_close("slope", slope, value, TOL_EXACT);
    for (int i = 0; i < 2 * SIZE; i++)
        check_close("entry", got[i], want[i], TOL_EXACT);
    if (check_failures != before)
        printf("  in routine %d, layout %d\n", routine, layout);
}

int main(void) {
    for (int routine = 0; routine < ROUTINES; routine++)
        for (int i = 0; i < 8; i++)
            check_case(routine, i & 1 ? LAPACK_ROW_MAJOR : LAPACK_COL_MAJOR, i & 2, i & 4);
    return check_status();
}
